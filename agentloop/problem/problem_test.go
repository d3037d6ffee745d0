package problem

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

var sample = Define2("sample", "{file} is not in {folder}: put {file} there.", "{folder} ne contient pas {file}.")

func TestArgumentsStayTextInBothLanguagesAndOnTheWire(t *testing.T) {
	encoded, _ := json.Marshal(From(fmt.Errorf("wrapped: %w", sample.With("{folder} $1 é", 7))))
	var got Problem
	if err := json.Unmarshal(encoded, &got); err != nil || !Is(&got, sample.Code) ||
		got.Message != "{folder} $1 é is not in 7: put {folder} $1 é there." || got.French() != "7 ne contient pas {folder} $1 é." {
		t.Errorf("%s gave %q, %v", encoded, got.French(), err)
	}
}

func TestWhatCannotBeWordedKeepsItsEnglish(t *testing.T) {
	for _, cause := range []*Cause{nil, {Code: "of_a_newer_host"}, {Code: sample.Code, Args: map[string]string{"file": "a"}}} {
		if got := Restore(cause, "As stored.").French(); got != "As stored." {
			t.Errorf("%v gave %q", cause, got)
		}
	}
}

func TestAnUnknownErrorBlamesNothing(t *testing.T) {
	if got := From(errors.New("boom")); got.Code != "unexpected" || !strings.Contains(got.Message, "(boom)") || strings.Contains(got.Message, "disk") {
		t.Errorf("got %+v", got)
	}
}

func TestAMistakenDefinitionPanics(t *testing.T) {
	for _, kind := range []Kind{{"sample", "{a}", "{a}"}, {"two", "{a} {b}", "{a}"}, {"other", "{a}", "{b}"}, {"english", "{a}", ""}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%v was taken", kind)
				}
			}()
			Define1(kind.Code, kind.English, kind.French)
		}()
	}
}
