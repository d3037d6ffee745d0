package relay

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // Registers the format.
)

const (
	maxThumbnailBytes = 32 << 10
	thumbnailPixels   = 192
	thumbnailQuality  = 70
	// maxPixelsForThumbnail bounds the memory that decoding takes. A small file can claim any size.
	maxPixelsForThumbnail = 25_000_000
)

// thumbnail returns the small copy of a picture that screens show, in base64: the sender's own, else a new one.
// A picture that cannot be decoded has none, and shows as its name.
func thumbnail(picture []byte, given string) string {
	if given != "" && len(given) <= maxThumbnailBytes {
		return given
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(picture))
	if err != nil || int64(size.Width)*int64(size.Height) > maxPixelsForThumbnail {
		return ""
	}
	whole, err := imaging.Decode(bytes.NewReader(picture), imaging.AutoOrientation(true))
	if err != nil {
		return ""
	}
	small := imaging.Fit(whole, thumbnailPixels, thumbnailPixels, imaging.Box)
	paper := imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White) // JPEG has no transparency.
	var encoded bytes.Buffer
	if imaging.Encode(&encoded, imaging.Overlay(paper, small, image.Point{}, 1), imaging.JPEG, imaging.JPEGQuality(thumbnailQuality)) != nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(encoded.Bytes())
}
