package tracker

import "errors"

const maxTitleLength = 72

func checkTitle(title string) error {
	if title == "" {
		return errors.New("the title is empty")
	}
	if len(title) > maxTitleLength {
		return errors.New("the title is too long")
	}
	return nil
}
