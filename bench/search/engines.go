//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/blevesearch/bleve/v2"
	"github.com/blevesearch/bleve/v2/analysis/lang/en"
	_ "modernc.org/sqlite"

	"myai-relay/codebase"
)

// An engine indexes corpus, keeps that index in dir, and returns its search.
type engine func(corpus, dir string) (searcher, error)

// A searcher returns the path of each of the best chunks.
type searcher func(question string, limit int) ([]string, error)

var engines = map[string]engine{"ours": buildOurs, "fts5": buildFTS5, "bleve": buildBleve}

func buildOurs(corpus, dir string) (searcher, error) {
	folder, err := codebase.OpenFolder(context.Background(), corpus, dir)
	return func(question string, limit int) (paths []string, _ error) {
		for _, hit := range folder.Search(question, limit) {
			paths = append(paths, hit.Path)
		}
		return paths, nil
	}, err
}

const peerChunkLines = 60

// eachChunk numbers the chunks from 0, and returns the path of each. Like ours, the peers store no text.
func eachChunk(corpus string, add func(number int, path, text string) error) (paths []string, err error) {
	err = eachText(corpus, "", func(path string, text []byte) error {
		for lines := range slices.Chunk(strings.SplitAfter(string(text), "\n"), peerChunkLines) {
			if err := add(len(paths), path, strings.Join(lines, "")); err != nil {
				return err
			}
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// minorFile matches the tests, docs and examples, whose scores the FTS5 baseline halves.
var minorFile = regexp.MustCompile(`(^|/)(tests?|testdata|docs?|examples?|benchmarks?)/|[._](test|spec)\.|Test\.java$|\.(md|txt|rst)$`)

var stopWords = strings.Fields("a an and are as at be by for from if in is it not of on or that the this to when with")

// buildFTS5 is the baseline for ranking: Porter stems, stop words, paths, and tests and docs weighted down.
func buildFTS5(corpus, dir string) (searcher, error) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "fts5.db")+"?_pragma=synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(`CREATE VIRTUAL TABLE chunks USING fts5(path, text, content='', tokenize='porter unicode61'); BEGIN`); err != nil {
		return nil, err
	}
	insert, err := db.Prepare(`INSERT INTO chunks (rowid, path, text) VALUES (?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	paths, err := eachChunk(corpus, func(number int, path, text string) error {
		// The lowest bit of a row's ID says whether it is weighted down, which spares each match a look-up.
		id := number << 1
		if minorFile.MatchString(path) {
			id++
		}
		_, err := insert.Exec(id, path, text)
		return err
	})
	if err == nil {
		_, err = db.Exec(`COMMIT`)
	}
	return func(question string, limit int) ([]string, error) {
		words := slices.DeleteFunc(word.FindAllString(strings.ToLower(question), -1), func(w string) bool { return slices.Contains(stopWords, w) })
		return searchFTS5(db, `"`+strings.Join(words, `" OR "`)+`"`, limit, paths)
	}, err
}

var word = regexp.MustCompile(`[\pL\pN]+`)

func searchFTS5(db *sql.DB, match string, limit int, paths []string) (found []string, err error) {
	rows, err := db.Query(`SELECT rowid FROM chunks WHERE chunks MATCH ? ORDER BY bm25(chunks) / (1 + (rowid & 1)) LIMIT ?`, match, limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var number int
		if err := rows.Scan(&number); err != nil {
			return nil, err
		}
		found = append(found, paths[number>>1])
	}
	return found, rows.Err()
}

const bleveBatchChunks = 1000

func buildBleve(corpus, dir string) (searcher, error) {
	field := bleve.NewTextFieldMapping()
	field.Analyzer = en.AnalyzerName
	field.Store, field.IncludeTermVectors, field.IncludeInAll, field.DocValues = false, false, false, false
	mapping := bleve.NewIndexMapping()
	mapping.ScoringModel = "bm25"
	mapping.DefaultMapping.AddFieldMappingsAt("text", field)
	index, err := bleve.New(filepath.Join(dir, "bleve"), mapping)
	if err != nil {
		return nil, err
	}
	batch := index.NewBatch()
	paths, err := eachChunk(corpus, func(number int, _, text string) error {
		if err := batch.Index(strconv.Itoa(number), map[string]any{"text": text}); err != nil || batch.Size() < bleveBatchChunks {
			return err
		}
		defer batch.Reset()
		return index.Batch(batch)
	})
	return func(question string, limit int) (found []string, _ error) {
		query := bleve.NewMatchQuery(question)
		query.SetField("text")
		result, err := index.Search(bleve.NewSearchRequestOptions(query, limit, 0, false))
		if err != nil {
			return nil, err
		}
		for _, hit := range result.Hits {
			number, _ := strconv.Atoi(hit.ID)
			found = append(found, paths[number])
		}
		return found, nil
	}, errors.Join(err, index.Batch(batch))
}
