//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const (
	// rankedFiles is the 10 of recall@10. MRR counts the same files.
	rankedFiles = 10
	// askedChunks is enough chunks to name that many files, as a rule.
	askedChunks = 100
	timedRounds = 3
)

type result struct {
	Cold, ColdCPU time.Duration
	DiskBytes     int64
	P50, P99      time.Duration
	Recall, MRR   float64
}

func measure(build engine, corpus, dir string, questions []question, rounds int) (r result, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return r, err
	}
	began := time.Now()
	search, err := build(corpus, dir)
	if err != nil {
		return r, err
	}
	r.Cold, r.ColdCPU = time.Since(began), cpuTime()

	var times []time.Duration
	for _, q := range questions {
		var paths []string
		// The quickest of a few rounds leaves out what other programs took.
		quickest := time.Hour
		for range rounds {
			began := time.Now()
			if paths, err = search(q.Query, askedChunks); err != nil {
				return r, err
			}
			quickest = min(quickest, time.Since(began))
		}
		times = append(times, quickest)
		recall, reciprocalRank := score(paths, q.Files)
		r.Recall += recall / float64(len(questions))
		r.MRR += reciprocalRank / float64(len(questions))
	}
	slices.Sort(times)
	r.P50, r.P99 = times[len(times)/2], times[len(times)*99/100]
	r.DiskBytes, err = sizeOf(dir)
	return r, err
}

// score ranks each file by its best chunk.
func score(chunkPaths, answers []string) (recall, reciprocalRank float64) {
	var files []string
	for _, path := range chunkPaths {
		if len(files) == rankedFiles || slices.Contains(files, path) {
			continue
		}
		if files = append(files, path); slices.Contains(answers, path) {
			recall += 1 / float64(len(answers))
			reciprocalRank = max(reciprocalRank, 1/float64(len(files)))
		}
	}
	return recall, reciprocalRank
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It cannot fail for this process.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func sizeOf(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		if info, err := file.Info(); err == nil { // bleve deletes files as it merges.
			size += info.Size()
		}
		return nil
	})
	return size, err
}
