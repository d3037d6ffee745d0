package relay

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

func TestAPictureWithoutAThumbnailGetsOne(t *testing.T) {
	var transparent, huge, shortPalette bytes.Buffer
	black := color.Palette{color.Black}
	_ = png.Encode(&transparent, image.NewNRGBA(image.Rect(0, 0, 800, 400)))
	_ = gif.Encode(&huge, image.NewPaletted(image.Rect(0, 0, 1, 1), black), nil)
	copy(huge.Bytes()[6:], "\xff\xff\xff\xff") // It claims 65,535 pixels each way.
	beyond := image.NewPaletted(image.Rect(0, 0, 1, 1), black)
	beyond.Pix[0] = 1
	_ = png.Encode(&shortPalette, beyond)

	for _, given := range []string{"", strings.Repeat("A", maxThumbnailBytes+1)} {
		made := must(jpeg.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(thumbnail(transparent.Bytes(), given)))))
		if red, _, _, _ := made.At(9, 9).RGBA(); made.Bounds().Max != image.Pt(192, 96) || red != 0xffff {
			t.Errorf("the thumbnail is %v, and its background %v", made.Bounds(), made.At(9, 9))
		}
	}
	if thumbnail(transparent.Bytes(), "own") != "own" || thumbnail(huge.Bytes(), "") != "" || thumbnail(transparent.Bytes()[:60], "") != "" {
		t.Error("the sender's thumbnail was replaced, or a huge or damaged picture got one")
	}
	if thumbnail(shortPalette.Bytes(), "") == "" {
		t.Error("a pixel beyond the palette cost the picture its thumbnail")
	}
}
