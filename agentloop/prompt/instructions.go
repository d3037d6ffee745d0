package prompt

import "slices"

// maxFolderInstructionTokens bounds one subfolder's instructions.
const maxFolderInstructionTokens = 750

// UnseenInstructions returns those of a result's instructions that the prompt does not hold.
// Compaction drops instructions along with their result, and the next result then brings them back.
func (t *Transcript) UnseenInstructions(instructions []string) []string {
	return slices.DeleteFunc(slices.Clone(instructions), func(text string) bool {
		return slices.ContainsFunc(t.entries, func(e *entry) bool { return slices.Contains(e.instructions, text) })
	})
}

// addInstructions returns the paragraphs that follow a result of the last step.
func (t *Transcript) addInstructions(instructions []string) (paragraphs string) {
	for _, text := range t.UnseenInstructions(instructions) {
		t.lastStep.instructions = append(t.lastStep.instructions, text)
		paragraphs += "\n\n" + Clip(PlainText(text), maxFolderInstructionTokens, "Read the file to see them.")
	}
	return paragraphs
}
