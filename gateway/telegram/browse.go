package telegram

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/protocol"
)

const (
	entriesPerPage = 24
	// titleLetters keeps a title and a page within one plain message.
	titleLetters = 80
)

// A place is a file or a folder of a shared workspace, as shown in one message that rewrites itself.
type place struct {
	card      *card
	workspace protocol.SharedWorkspace
	path      string
	// page is where a folder's listing was left.
	page int
	// from is the folder whose button led here. Between the two may lie folders that were merged away.
	from *place
}

func (c *chat) listProjects() error { return c.chooseWorkspace(newCard(), ".") }

// view goes straight to a path when there is no doubt about the workspace.
func (c *chat) view(argument string) error {
	target := path.Clean(strings.ReplaceAll(strings.Trim(argument, "\"“”`"), `\`, "/"))
	shared, err := ask(c, protocol.ListShared)
	if err != nil {
		return err
	}
	if c.session != nil && len(shared) > 1 {
		shared = slices.DeleteFunc(shared, func(w protocol.SharedWorkspace) bool { return w.Name != c.session.workspace })
	}
	if len(shared) != 1 {
		return c.chooseWorkspace(newCard(), target)
	}
	return c.visit(place{card: newCard(), workspace: shared[0], path: target})
}

func (c *chat) chooseWorkspace(menu *card, target string) error {
	shared, err := ask(c, protocol.ListShared)
	if err != nil {
		return err
	}
	question := chooseProject
	if len(shared) == 0 {
		question = nothingShared
	}
	buttons := workspaceButtons(shared, func(workspace protocol.SharedWorkspace) error {
		return c.visit(place{card: menu, workspace: workspace, path: target})
	})
	c.present(menu, outgoing{content: rich.Document{rich.Text(c.text(question))}}, arrange(buttons)...)
	return nil
}

func (c *chat) visit(at place) error {
	await(c, protocol.Browse, protocol.BrowseParams{Instance: at.workspace.Instance, Path: at.path}, func(found protocol.Browsed, err error) error {
		switch {
		case err != nil:
			return err
		case found.Folder:
			c.showFolder(at, found)
		default:
			c.showFile(at, document(at.path, found.Text).Pages(), found.Truncated)
		}
		return nil
	})
	return nil
}

func document(name, text string) rich.Document {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	if extension == "md" || extension == "markdown" {
		return rich.File(text)
	}
	return rich.Document{rich.Code(text, extension)}
}

func (c *chat) showFolder(at place, folder protocol.Browsed) {
	pages := pageCount(len(folder.Entries), entriesPerPage)
	at.page = min(at.page, pages-1)
	var buttons []button
	for _, entry := range pageOf(folder.Entries, at.page, entriesPerPage) {
		next := place{card: at.card, workspace: at.workspace, path: path.Join(at.path, entry), from: &at}
		buttons = append(buttons, button{entry, func() error { return c.visit(next) }})
	}
	content := rich.Document{at.title(pages)}
	if len(buttons) == 0 {
		content = append(content, rich.Text(c.text(empty)))
	}
	if folder.Truncated {
		content = append(content, rich.Text(c.text(folderCut, len(folder.Entries))))
	}
	rows := append(arrange(buttons), c.navigation(at, pages, func(turned place) { c.showFolder(turned, folder) }))
	if at.path == "." {
		rows = append(rows, []button{{c.text(sessionHereButton), func() error { return c.openNew(at.workspace) }}})
	}
	c.present(at.card, outgoing{content: content}, rows...)
}

func (c *chat) showFile(at place, pages []rich.Document, truncated bool) {
	if len(pages) == 0 {
		pages = []rich.Document{{rich.Text(c.text(empty))}}
	}
	content := append(rich.Document{at.title(len(pages))}, pages[at.page]...)
	if truncated && at.page == len(pages)-1 {
		content = append(content, rich.Title(c.text(fileCut)))
	}
	c.present(at.card, outgoing{content: content}, c.navigation(at, len(pages), func(turned place) { c.showFile(turned, pages, truncated) }))
}

func (at place) title(pages int) rich.Block {
	title := shorten(path.Join(at.workspace.Name, at.path), titleLetters)
	if pages > 1 {
		title += fmt.Sprintf(" · %d / %d", at.page+1, pages)
	}
	return rich.Title(title)
}

// navigation is the row that leads up, and to the pages on either side.
func (c *chat) navigation(at place, pages int, show func(place)) []button {
	up := func() error {
		if at.path == "." {
			return c.chooseWorkspace(at.card, ".")
		}
		return c.visit(*cmp.Or(at.from, &place{card: at.card, workspace: at.workspace, path: path.Dir(at.path)}))
	}
	return append([]button{{c.text(upButton), up}}, pager(at.page, pages, func(page int) {
		at.page = page
		show(at)
	})...)
}
