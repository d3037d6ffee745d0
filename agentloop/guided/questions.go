package guided

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"myai-relay/agentloop/prompt"
)

const (
	role = "You are a careful programmer. You make exactly the change that is asked for, and no other."
	// failureTokens is for a failing check's output.
	failureTokens = 220
	choiceTokens  = 250
)

// languages names the fence of each kind of file that a request may ask to create.
var languages = map[string]string{
	".py": "python", ".js": "javascript", ".mjs": "javascript", ".cjs": "javascript", ".jsx": "jsx", ".ts": "typescript", ".tsx": "tsx",
	".go": "go", ".rs": "rust", ".java": "java", ".kt": "kotlin", ".swift": "swift", ".c": "c", ".h": "c", ".cpp": "cpp", ".cs": "csharp",
	".rb": "ruby", ".php": "php", ".sh": "sh", ".sql": "sql", ".html": "html", ".css": "css", ".json": "json", ".yaml": "yaml",
	".yml": "yaml", ".toml": "toml", ".md": "markdown", ".txt": "text", ".gitignore": "text",
}

func languageOf(name string) string { return languages[path.Ext(name)] }

func quote(name, text string) string { return name + "\n" + prompt.Fenced(languageOf(name), text) }

// question puts the request and the failure after the code, where a small model heeds them.
func (r *run) question(shown []string, order string) Question {
	ask := []string{"Request: " + r.Request}
	failure := prompt.Fenced("", prompt.ClipOutput(r.Failure, failureTokens))
	if r.Failure != "" && r.ownFault {
		ask = []string{"This code was just changed for the request: " + r.Request, "Now the tests fail:\n" + failure}
	} else if r.Failure != "" {
		ask = append(ask, "The tests fail:\n"+failure)
	}
	return r.plainQuestion(slices.Concat(shown, ask, []string{order}))
}

func (r *run) plainQuestion(paragraphs []string) Question {
	return Question{Messages: []prompt.Message{
		{Role: prompt.RoleSystem, Text: role + prompt.Instructions(r.Workspace)},
		{Role: prompt.RoleUser, Text: r.Context + strings.Join(paragraphs, "\n\n")},
	}}
}

// askJSON leaves answer as it is if the reply holds no JSON of its form. A server may ignore the format.
func askJSON(ctx context.Context, host Host, question Question, answer any) error {
	question.MaxTokens = choiceTokens
	reply, _, err := host.Ask(ctx, question)
	if start := strings.IndexByte(reply, '{'); start >= 0 {
		_ = json.NewDecoder(strings.NewReader(reply[start:])).Decode(answer)
	}
	return err
}

// object is the schema of an object whose properties are all required. It is written as text, since their order matters.
func object(properties string, names ...string) string {
	return `{"type":"object","properties":{` + properties + `},"required":` + list(names) + `,"additionalProperties":false}`
}

func oneOf(values []string) string { return `{"type":"string","enum":` + list(values) + `}` }

func list(values []string) string {
	text, _ := json.Marshal(values) // Strings always encode.
	return string(text)
}

// AsksForChange has the model say what a request is for, where its words alone do not tell.
func AsksForChange(ctx context.Context, host Host, request string) (bool, error) {
	const change = "change the code"
	wanted, err := askWanted(ctx, host, request, change, "answer a question", "chat")
	return wanted == change, err
}

// askWanted has the model choose among readings of a request.
func askWanted(ctx context.Context, host Host, request string, kinds ...string) (string, error) {
	var choice struct{ Wants string }
	err := askJSON(ctx, host, Question{
		Messages: []prompt.Message{{Role: prompt.RoleUser, Text: "A programmer got this message about their project:\n" + prompt.Fenced("", prompt.Head(request, failureTokens)) +
			"\n\nWhat does the writer want the programmer to do? Answer in JSON: {\"wants\": one of " + list(kinds) + "}"}},
		Format: json.RawMessage(object(`"wants":`+oneOf(kinds), "wants")),
	}, &choice)
	return choice.Wants, err
}
