package relay

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"time"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // Registers the format.
)

const (
	maxThumbnailBytes = 32 << 10
	thumbnailPixels   = 192
	thumbnailQuality  = 70
	// These bound the memory that decoding and scaling take. A small file can claim any size.
	maxPixelsForThumbnail = 25_000_000
	maxSideForThumbnail   = 1 << 16
	// thumbnailTime bounds how long the thumbnails of one message delay it. A small JPEG can take hours to decode.
	thumbnailTime = 20 * time.Second
)

// A thumbnailer decodes one picture at a time, since one can take hundreds of megabytes.
type thumbnailer chan struct{}

func newThumbnailer() thumbnailer { return make(thumbnailer, 1) }

// thumbnail returns the small copy of a picture that screens show, in base64: the sender's own, else a new one.
// A picture that cannot be decoded before ctx ends has none, and shows as its name.
func (busy thumbnailer) thumbnail(ctx context.Context, picture []byte, given string) string {
	if isThumbnail(given) {
		return given
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(picture))
	if err != nil || max(size.Width, size.Height) > maxSideForThumbnail || int64(size.Width)*int64(size.Height) > maxPixelsForThumbnail {
		return ""
	}
	select {
	case busy <- struct{}{}:
		defer func() { <-busy }()
	case <-ctx.Done():
		return ""
	}
	whole, err := imaging.Decode(readerUntil{ctx, bytes.NewReader(picture)}, imaging.AutoOrientation(true))
	if err != nil || whole.Bounds().Empty() {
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

// isThumbnail checks the size in pixels too, because every screen that opens the conversation decodes it.
func isThumbnail(given string) bool {
	if len(given) > maxThumbnailBytes {
		return false
	}
	data, _ := base64.StdEncoding.DecodeString(given) // A screen shows nothing for bad base64.
	size, err := jpeg.DecodeConfig(bytes.NewReader(data))
	return err == nil && max(size.Width, size.Height) <= 2*thumbnailPixels
}

// readerUntil fails once ctx has ended, which is the only way to stop a decoder.
type readerUntil struct {
	ctx    context.Context
	source io.Reader
}

func (r readerUntil) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}
