package jukebox

// A Queue holds the songs that wait to be played.
type Queue struct {
	songs []Song
}

// Push puts a song at the end of the queue.
func (q *Queue) Push(s Song) {
	q.songs = append(q.songs, s)
}

// Next takes the first song off the queue, if there is one.
func (q *Queue) Next() (Song, bool) {
	if len(q.songs) == 0 {
		return Song{}, false
	}
	first := q.songs[0]
	q.songs = q.songs[1:]
	return first, true
}

// Wait returns how many seconds it takes to play the whole queue.
func (q *Queue) Wait() int {
	seconds := 0
	for _, s := range q.songs {
		seconds += s.Seconds
	}
	return seconds
}
