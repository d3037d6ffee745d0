package main

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"myai-relay/gateway/telegram"
)

func TestSaveTelegramChangesOnlyItsTwoSettings(t *testing.T) {
	for before, want := range map[string]string{
		"":                     "[telegram]\ntoken = \"1:new\"\nallowed_users = [7, 8]\n",
		"model = \"m\" # mine": "model = \"m\" # mine\n\n[telegram]\ntoken = \"1:new\"\nallowed_users = [7, 8]\n",
		"\ufeff[telegram] # été\r\napprovals = true\r\n":                                                   "\ufeff[telegram] # été\r\ntoken = \"1:new\"\r\nallowed_users = [7, 8]\r\napprovals = true\r\n",
		"[ telegram ]\n  token='1:old' # bot\nallowed_users = [\n  7, # [me]\n]\n[other]\ntoken = \"t\"\n": "[ telegram ]\n  token=\"1:new\" # bot\nallowed_users = [7, 8]\n[other]\ntoken = \"t\"\n",
		"[telegram]\n[other]\ntoken = \"t\"\n":                                                             "[telegram]\ntoken = \"1:new\"\nallowed_users = [7, 8]\n[other]\ntoken = \"t\"\n",
		"telegram = { token = \"1:old\" }\n":                                                               "",
	} {
		path := filepath.Join(t.TempDir(), configFile)
		if err := os.WriteFile(path, []byte(before), 0o644); err != nil {
			t.Fatal(err)
		}
		err := saveTelegram(path, telegram.Settings{Token: "1:new", AllowedUsers: []int64{7, 8}})
		got, _ := os.ReadFile(path)
		if want == "" && (err == nil || string(got) != before) {
			t.Errorf("%q should be refused untouched, and became %q", before, got)
		}
		if want != "" && (err != nil || string(got) != want) {
			t.Errorf("%q became %q (%v)", before, got, err)
		}
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the mode is %v", info.Mode())
		}
	}
}
