package attachment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfwasm "github.com/klippa-app/go-pdfium/experimental/wazy"
	"github.com/samyfodil/wazy"
	"github.com/samyfodil/wazy/api"
)

const (
	MaxPDFMemoryBytes = 256 << 20
	MaxPDFTime        = 2 * time.Minute
	wasmPageBytes     = 64 << 10
	// Compiling PDFium takes seconds and hundreds of MiB. Until a PDF has needed that, the interpreter
	// reads those that it can finish sooner.
	maxInterpretedTime  = 2 * time.Second
	maxInterpretedPages = 40
	// maxCompilers is low because each compiler holds up to 100 MiB.
	maxCompilers = 2
)

var (
	errNotStarted = errors.New("start the PDF reader")
	errPastLimits = fmt.Errorf("past the engine's time or pages: %w", ErrTooComplex)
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
	if !r.isCompiled() {
		interpreter := pdfEngine{wazy.NewRuntimeConfigInterpreter(), maxInterpretedTime, maxInterpretedPages}
		if text, err := interpreter.read(ctx, data); !errors.Is(err, errPastLimits) {
			return text, err
		}
	}
	text, err := r.readCompiled(ctx, data)
	if errors.Is(err, errNotStarted) && os.RemoveAll(r.CacheDir) == nil {
		// The cache is checksummed, and a damaged one is an error rather than a miss.
		return r.readCompiled(ctx, data)
	}
	return text, err
}

// compiledDir is named after the versions of PDFium and of its compiler, since no other versions can use what it holds.
func (r Reader) compiledDir() string {
	name := []string{"pdfium"}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if strings.HasSuffix(module.Path, "/go-pdfium") || strings.HasSuffix(module.Path, "/wazy") {
				name = append(name, module.Version)
			}
		}
	}
	return filepath.Join(r.CacheDir, strings.Join(name, "-"))
}

func (r Reader) isCompiled() bool {
	files, _ := fs.Glob(os.DirFS(r.compiledDir()), "*/*") // The pattern is well formed.
	return len(files) > 0
}

func (r Reader) readCompiled(ctx context.Context, data []byte) (string, error) {
	if !r.isCompiled() {
		os.RemoveAll(r.CacheDir) // It may hold what other versions compiled.
		// The compiler pools its buffers, which therefore outlive one collection.
		defer runtime.GC()
	}
	cache, err := wazy.NewCompilationCacheWithDir(r.compiledDir())
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNotStarted, err)
	}
	defer cache.Close(ctx)
	return pdfEngine{wazy.NewRuntimeConfig().WithCompilationCache(cache), MaxPDFTime, math.MaxInt}.read(ctx, data)
}

// A pdfEngine is one way to run PDFium. Past either of its limits, it fails with [errPastLimits].
type pdfEngine struct {
	config   wazy.RuntimeConfig
	maxTime  time.Duration
	maxPages int
}

func (e pdfEngine) read(ctx context.Context, data []byte) (string, error) {
	memory, err := mapMemory(MaxPDFMemoryBytes)
	if err != nil {
		return "", fmt.Errorf("reserve memory for the PDF reader: %w", err)
	}
	defer memory.unmap()
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	pool, err := e.start(limited, memory)
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errNotStarted, err))
	}
	defer pool.Close()
	instance, err := pool.GetInstanceWithContext(limited)
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", errNotStarted, err))
	}
	defer instance.Close()
	defer time.AfterFunc(e.maxTime, cancel).Stop()
	text, err := readPDF(instance, data, e.maxPages)
	if limited.Err() != nil {
		return "", cmp.Or(ctx.Err(), errPastLimits)
	}
	return text, err
}

// start returns a pool whose calls are interrupted when ctx ends.
func (e pdfEngine) start(ctx context.Context, memory mappedMemory) (pdfium.Pool, error) {
	// A PDF's text needs few of PDFium's functions, so the interpreter prepares each on its first call.
	ctx = api.WithInterpreterLazyLowering(ctx)
	ctx = api.WithCompilationWorkers(ctx, min(runtime.GOMAXPROCS(0), maxCompilers))
	return pdfwasm.Init(pdfwasm.Config{
		Context:  api.WithMemoryAllocator(ctx, memory),
		MaxTotal: 1,
		FSConfig: wazy.NewFSConfig(), // The default mounts the whole disk.
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: e.config.
			WithCoreFeatures(api.CoreFeaturesV2 | api.CoreFeatureExceptionHandling).
			WithMemoryLimitPages(MaxPDFMemoryBytes / wasmPageBytes),
	})
}

// A mappedMemory is reserved whole, and takes room only where PDFium writes. On Go's heap, it would be
// zeroed whole, or grow by copying. [pdfEngine.read] unmaps it once no code of PDFium can run any more.
type mappedMemory []byte

func (m mappedMemory) Allocate(_, _ uint64) api.LinearMemory { return m }
func (m mappedMemory) Reallocate(size uint64) []byte         { return m[:size] }
func (mappedMemory) Free()                                   {}
