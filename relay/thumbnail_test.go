package relay

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAPictureWithoutAThumbnailGetsOne(t *testing.T) {
	thumbnails := newThumbnailer()
	thumbnail := func(picture []byte, given string) string { return thumbnails.thumbnail(t.Context(), picture, given) }
	var transparent, huge, long, shortPalette bytes.Buffer
	_ = png.Encode(&long, image.NewGray(image.Rect(0, 0, maxSideForThumbnail+1, 1)))
	black := color.Palette{color.Black}
	_ = png.Encode(&transparent, image.NewNRGBA(image.Rect(0, 0, 800, 400)))
	_ = gif.Encode(&huge, image.NewPaletted(image.Rect(0, 0, 1, 1), black), nil)
	copy(huge.Bytes()[6:], "\xff\xff\xff\xff") // It claims 65,535 pixels each way.
	beyond := image.NewPaletted(image.Rect(0, 0, 1, 1), black)
	beyond.Pix[0] = 1
	_ = png.Encode(&shortPalette, beyond)

	for _, given := range []string{"", "no picture", jpegOf(1000), strings.Repeat("A", maxThumbnailBytes+1)} {
		made := must(jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(thumbnail(transparent.Bytes(), given)))))
		if red, _, _, _ := made.At(9, 9).RGBA(); made.Bounds().Max != image.Pt(192, 96) || red != 0xffff {
			t.Errorf("the thumbnail is %v, and its background %v", made.Bounds(), made.At(9, 9))
		}
	}
	if thumbnail(transparent.Bytes(), jpegOf(192)) != jpegOf(192) || thumbnail(long.Bytes(), "") != "" ||
		thumbnail(huge.Bytes(), "") != "" || thumbnail(transparent.Bytes()[:60], "") != "" {
		t.Error("the sender's thumbnail was replaced, or a huge or damaged picture got one")
	}
	if thumbnail(shortPalette.Bytes(), "") == "" {
		t.Error("a pixel beyond the palette cost the picture its thumbnail")
	}
}

func jpegOf(side int) string {
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, image.NewGray(image.Rect(0, 0, side, side)), nil)
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}

func TestAMessageOutOfTimeGoesWithoutThumbnails(t *testing.T) {
	picture := must(base64.StdEncoding.DecodeString(jpegOf(300)))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	free, busy := newThumbnailer(), newThumbnailer()
	busy <- struct{}{}
	for range 20 {
		if free.thumbnail(ended, picture, "") != "" || busy.thumbnail(ended, picture, "") != "" {
			t.Fatal("a picture was decoded after its time")
		}
	}
	if free.thumbnail(t.Context(), picture, "") == "" {
		t.Error("the next message got no thumbnail")
	}
}

func TestADamagedPictureNeverCrashesTheHost(t *testing.T) {
	picture := image.NewPaletted(image.Rect(0, 0, 9, 7), color.Palette{color.Black, color.White, color.Transparent})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range picture.Pix {
		picture.Pix[i] = uint8(random.IntN(3))
	}
	var asGIF, asJPEG bytes.Buffer
	_ = gif.Encode(&asGIF, picture, nil)
	_ = jpeg.Encode(&asJPEG, picture, nil)
	thumbnails := newThumbnailer()
	for _, whole := range [][]byte{asGIF.Bytes(), asJPEG.Bytes()} {
		for range 1000 {
			damaged := bytes.Clone(whole)
			for range 1 + random.IntN(2) {
				damaged[random.IntN(len(damaged))] = uint8(random.IntN(256) >> random.IntN(8))
			}
			if made := thumbnails.thumbnail(t.Context(), damaged, ""); made != "" && !isThumbnail(made) {
				t.Fatalf("%x got the thumbnail %s", damaged, made)
			}
		}
	}
}
