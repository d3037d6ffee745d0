package attachment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	MaxPDFMemoryBytes = 256 << 20
	MaxPDFTime        = 2 * time.Minute
	wasmPageBytes     = 64 << 10
	// Compiling PDFium takes seconds, and the interpreter reads a few pages in less. So until
	// PDFium has been compiled, the interpreter gets this long with a file up to this size.
	maxInterpretedTime  = time.Second
	maxInterpretedBytes = 1 << 20
)

// pdfTurn lets one PDF be read at a time, which bounds the memory of all.
var pdfTurn = make(chan struct{}, 1)

// pdfText runs PDFium as WebAssembly, without access to files, and ends it afterwards.
func (r Reader) pdfText(ctx context.Context, data []byte) (string, error) {
	select {
	case pdfTurn <- struct{}{}:
		defer func() { <-pdfTurn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	defer debug.FreeOSMemory()
	if compiled, _ := fs.Glob(os.DirFS(r.CacheDir), "*/*"); len(compiled) == 0 && len(data) <= maxInterpretedBytes {
		text, err := runPDFium(ctx, wazero.NewRuntimeConfigInterpreter(), maxInterpretedTime, data)
		if !errors.Is(err, errOutOfTime) {
			return text, err
		}
	}
	cache, err := wazero.NewCompilationCacheWithDir(r.CacheDir)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNotStarted, err)
	}
	defer cache.Close(ctx)
	compiler := wazero.NewRuntimeConfig().WithCompilationCache(cache)
	text, err := runPDFium(ctx, compiler, MaxPDFTime, data)
	if errors.Is(err, errNotStarted) && dropCachedFiles(r.CacheDir) == nil {
		// The cache is checksummed, and a damaged one is an error rather than a miss.
		return runPDFium(ctx, compiler, MaxPDFTime, data)
	}
	return text, err
}

var (
	errNotStarted = errors.New("start the PDF reader")
	errOutOfTime  = fmt.Errorf("out of time: %w", ErrTooComplex)
)

func runPDFium(ctx context.Context, engineKind wazero.RuntimeConfig, limit time.Duration, data []byte) (string, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	pool, err := startPDFium(limited, engineKind)
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errNotStarted, err))
	}
	defer pool.Close()
	engine, err := pool.GetInstanceWithContext(limited)
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errNotStarted, err))
	}
	defer engine.Close()
	defer time.AfterFunc(limit, cancel).Stop()
	text, err := readPDF(engine, data)
	if limited.Err() != nil {
		return "", cmp.Or(ctx.Err(), errOutOfTime)
	}
	return text, err
}

// dropCachedFiles keeps the cache's folders, which it expects to exist.
func dropCachedFiles(dir string) error {
	return filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		return os.Remove(path)
	})
}

// fixedMemory is reserved whole. The default grows by copying, and so peaks at three times the limit.
type fixedMemory []byte

func (m fixedMemory) Reallocate(size uint64) []byte { return m[:size] }
func (fixedMemory) Free()                           {}

func startPDFium(ctx context.Context, engineKind wazero.RuntimeConfig) (pdfium.Pool, error) {
	ctx = experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, limit uint64) experimental.LinearMemory {
		return make(fixedMemory, limit)
	}))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)),
		MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), // The default mounts the whole disk.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: engineKind.
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(MaxPDFMemoryBytes / wasmPageBytes).
			WithCloseOnContextDone(true),
	})
}

func readPDF(engine pdfium.Pdfium, data []byte) (string, error) {
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return "", ErrEncrypted
	} else if err != nil {
		return "", ErrDamaged
	}
	pages, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || pages.PageCount == 0 {
		return "", ErrDamaged
	}
	document := &pdfDocument{engine: engine, handle: opened.Document}
	var text strings.Builder
	hasText := false
	for index := range pages.PageCount {
		page, err := document.pageText(index)
		if err != nil {
			return "", err
		}
		hasText = hasText || page != ""
		if page == "" {
			// The model must not take a scanned page for an empty one.
			page = "[This page has no text. It may be scanned.]"
		}
		if fmt.Fprintf(&text, "# Page %d\n\n%s\n\n", index+1, page); text.Len() > MaxTextBytes {
			return "", ErrTooLong
		}
	}
	if !hasText {
		return "", ErrScanned
	}
	return text.String(), nil
}
