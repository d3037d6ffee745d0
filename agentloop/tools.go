package agentloop

import (
	"encoding/json"

	"github.com/invopop/jsonschema"

	"myai-relay/agentloop/event"
)

// A Tool is something that the model can call. Its text is paid for in every
// request, so it stays terse: results and errors do the teaching.
type Tool struct {
	Name        string
	Description string
	// Args is a zero value of the struct that holds the arguments.
	Args any
	// ReadOnly calls of one step run together, and may be sent again after a fault.
	ReadOnly bool
}

// Tools lists every tool. All but search_codebase and ask_user run in the workspace client.
var Tools = []Tool{
	{"read_file", "Read a file", ReadFileArgs{}, true},
	{"write_file", "Create or overwrite a file", WriteFileArgs{}, false},
	{"edit_file", "Replace exact text in a file", EditFileArgs{}, false},
	{"list_dir", "List a folder", ListDirArgs{}, true},
	{"glob", "Find files by name, e.g. **/*.ts", GlobArgs{}, true},
	{"grep", "Search file contents by regex", GrepArgs{}, true},
	{"run_command", "Run a shell command", RunCommandArgs{}, false},
	{"get_active_editor", "The user's open file and selection", GetActiveEditorArgs{}, true},
	{"open_file", "Show a file to the user", OpenFileArgs{}, true},
	{"read_output", "Read a command's further output", ReadOutputArgs{}, false},
	{"send_input", "Type into a background command", SendInputArgs{}, false},
	{"search_codebase", "Search the attached code by topic", SearchCodebaseArgs{}, true},
	{"ask_user", "Ask the user to decide", AskUserArgs{}, false},
	{"task", "Give a task to an agent and get its report. The agent sees only your prompt. Agents:", TaskArgs{}, false},
}

// Spec describes the tool in JSON Schema.
func (t Tool) Spec() event.ToolSpec {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, AllowAdditionalProperties: true}
	schema := reflector.Reflect(t.Args)
	schema.Version = ""
	parameters, err := json.Marshal(schema)
	if err != nil {
		panic(err) // The schema comes from our own types.
	}
	return event.ToolSpec{Name: t.Name, Description: t.Description, Parameters: parameters}
}

type ReadFileArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema_description:"first line"`
	Limit  int    `json:"limit,omitempty"`
}

type WriteFileArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type EditFileArgs struct {
	Path       string `json:"path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

type ListDirArgs struct {
	Path string `json:"path,omitempty"`
}

type GlobArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

type GrepArgs struct {
	Pattern         string `json:"pattern"`
	Path            string `json:"path,omitempty"`
	Glob            string `json:"glob,omitempty"`
	CaseInsensitive bool   `json:"case_insensitive,omitempty"`
}

type RunCommandArgs struct {
	Command        string `json:"command"`
	Cwd            string `json:"cwd,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
	Background     bool   `json:"background,omitempty"`
}

type GetActiveEditorArgs struct{}

type OpenFileArgs struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
}

type ReadOutputArgs struct {
	ID          string `json:"id"`
	WaitSeconds int    `json:"wait_seconds,omitempty"`
}

type SendInputArgs struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

type SearchCodebaseArgs struct {
	Query string `json:"query"`
}

type TaskArgs struct {
	Agent  string `json:"agent"`
	Prompt string `json:"prompt"`
}

type AskUserArgs struct {
	Questions []event.Question `json:"questions"`
}
