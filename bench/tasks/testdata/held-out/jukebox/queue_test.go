package jukebox

import "testing"

func TestQueue(t *testing.T) {
	var q Queue
	q.Push(Song{"Ayo", "Harbour", 200})
	q.Push(Song{"Mira", "Slow Train", 150})
	if got, _ := q.Next(); got.Title != "Harbour" {
		t.Errorf("Next = %q, want Harbour", got.Title)
	}
	if got := q.Wait(); got != 150 {
		t.Errorf("Wait = %d, want 150", got)
	}
}

func TestVolume(t *testing.T) {
	if got := Volume(100, 12); got != 85 {
		t.Errorf("Volume = %d, want 85", got)
	}
}
