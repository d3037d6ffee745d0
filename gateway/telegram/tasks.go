package telegram

import (
	"strings"

	"myai-relay/agentloop/event"
	"myai-relay/gateway/telegram/rich"
	"myai-relay/relay/protocol"
)

// reviewTask shows the diff of the session's task. Its buttons hold only for the work that was shown.
func (c *chat) reviewTask() error {
	s := c.session
	if s == nil || !s.isTask {
		c.say(c.text(noTask))
		return nil
	}
	await(c, protocol.ActOnTask, protocol.TaskParams{Conversation: s.id, Action: protocol.TaskDiff}, func(diff protocol.TaskResult, err error) error {
		if err != nil || diff.Changes == nil {
			return err
		}
		offer := newCard()
		act := func(label phrase, action protocol.TaskAction) button {
			params := protocol.TaskParams{Conversation: s.id, Action: action, Confirm: diff.Changes.Hash}
			return button{c.text(label), func() error {
				c.withdraw(offer)
				await(c, protocol.ActOnTask, params, func(_ protocol.TaskResult, err error) error { return err })
				return nil
			}}
		}
		var buttons []button
		if c.options.Approvals && !s.isClosedTask && !s.isRunning() {
			if !s.isSentTask {
				buttons = append(buttons, act(mergeButton, protocol.TaskMerge))
			}
			buttons = append(buttons, act(discardButton, protocol.TaskDiscard))
		}
		c.present(offer, outgoing{content: c.describeChanges(*diff.Changes)}, buttons)
		return nil
	})
	return nil
}

func (c *chat) describeChanges(changes protocol.Changes) (content rich.Document) {
	var paths []string
	for _, file := range changes.Files {
		paths = append(paths, file.Path)
		if file.Diff != "" {
			content = append(content, diffBlock(file.Diff))
		}
	}
	if len(paths) == 0 {
		return rich.Document{rich.Text(c.text(nothingChanged))}
	}
	return append(content, rich.Text(c.text(changedFiles, rich.Reveal(listFiles(paths)))))
}

func diffBlock(diff string) rich.Block {
	return rich.Code(rich.Reveal(strings.ReplaceAll(diff, "\r\n", "\n")), "diff")
}

func (c *chat) taskStart(task *event.TaskStart) outgoing {
	text := c.text(taskInPlace, task.Worker)
	if task.Branch != "" {
		text = c.text(taskOnBranch, task.Worker, task.Branch)
	}
	if len(task.Missing) > 0 {
		text += " " + c.text(taskLacks, listFiles(task.Missing))
	}
	return silentRemark(text)
}
