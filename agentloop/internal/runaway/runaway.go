// Package runaway notices a model that has fallen into repeating itself, while it still writes.
package runaway

import (
	"bytes"
	"unicode"
)

const (
	// checkEvery is how many bytes pass between two looks at the text.
	checkEvery = 512
	// A passage that comes minCopies times in a row is a loop once the copies fill proseBytes,
	// or dataBytes if it is code, a table or data, in which equal lines are normal.
	minCopies, proseBytes, dataBytes = 6, 2 << 10, 16 << 10
	// Thinking goes in circles once staleRun sentences in a row have each come staleCount times.
	staleRun, staleCount = 24, 4
	// minSentenceBytes leaves out the likes of "Wait.", which honest thinking repeats.
	minSentenceBytes = 24
)

// A Detector follows one stream. The zero value is for an answer.
type Detector struct {
	// Thinking also has it notice old sentences that come back in a new order.
	Thinking bool

	text    []byte
	checked int
	// sentenceStart is where the unfinished sentence begins.
	sentenceStart int
	sentences     map[string]int
	stale         int
}

// Loops takes the next piece, and reports whether the stream has become a loop. Literal says that the piece is code or data.
func (d *Detector) Loops(piece string, literal bool) bool {
	if d.text = append(d.text, piece...); len(d.text)-d.checked < checkEvery {
		return false
	}
	d.checked = len(d.text)
	return d.repeatsExactly(literal) || d.Thinking && d.circles()
}

func (d *Detector) repeatsExactly(literal bool) bool {
	for size := proseBytes; size <= min(dataBytes, len(d.text)); size *= 2 {
		tail := d.text[len(d.text)-size:]
		// If the tail has a short period, its first half comes again after exactly that.
		period := bytes.Index(tail[1:], tail[:size/2]) + 1
		if period == 0 || period*minCopies > size || !bytes.Equal(tail[period:], tail[:size-period]) {
			continue
		}
		if size == dataBytes || !literal && isProse(tail[:period]) {
			return true
		}
	}
	return false
}

func (d *Detector) circles() bool {
	if d.sentences == nil {
		d.sentences = map[string]int{}
	}
	for d.stale < staleRun {
		length := bytes.IndexAny(d.text[d.sentenceStart:], ".?!\n") + 1
		if length == 0 {
			return false
		}
		sentence := bytes.TrimSpace(d.text[d.sentenceStart:][:length])
		if d.sentenceStart += length; len(sentence) < minSentenceBytes {
			continue
		}
		// Code that is drafted again and again is progress, so only prose goes stale.
		if d.sentences[string(sentence)]++; d.sentences[string(sentence)] < staleCount {
			d.stale = 0
		} else if isProse(sentence) {
			d.stale++
		}
	}
	return true
}

// isProse reports whether a passage is made of sentences.
func isProse(passage []byte) bool {
	letters, others := 0, 0
	for _, r := range string(passage) {
		if unicode.IsLetter(r) {
			letters++
		} else if !unicode.IsSpace(r) {
			others++
		}
	}
	hasSentence := len(bytes.Fields(passage)) >= 3 && bytes.ContainsAny(passage, ".?!") || bytes.ContainsAny(passage, "。？！")
	return hasSentence && letters >= 4*others && !bytes.ContainsAny(passage, "|{};=")
}
