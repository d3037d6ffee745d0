package rich

import "github.com/go-telegram/bot/models"

// Message returns one of [Document.Messages] or [Document.Pages] as Telegram takes it.
func (d Document) Message() models.InputRichMessage {
	// Left to itself, Telegram would take notes.md for a site in Moldova.
	return models.InputRichMessage{Blocks: d.wire(), SkipEntityDetection: true}
}

func (d Document) wire() []models.InputRichBlock {
	var blocks []models.InputRichBlock
	for _, block := range d {
		if !block.isBlank() {
			blocks = append(blocks, block.wire())
		}
	}
	return blocks
}

func (b Block) wire() (w models.InputRichBlock) {
	text := wireText(b.text)
	switch b.kind {
	case heading:
		w.Type = models.RichBlockTypeSectionHeading
		w.InputRichBlockSectionHeading = &models.InputRichBlockSectionHeading{Text: text, Size: b.number}
	case code:
		w.Type = models.RichBlockTypePreformatted
		w.InputRichBlockPreformatted = &models.InputRichBlockPreformatted{Text: text, Language: b.detail}
	case divider:
		w.Type = models.RichBlockTypeDivider
		w.InputRichBlockDivider = &models.InputRichBlockDivider{}
	case quote:
		w.Type = models.RichBlockTypeBlockQuotation
		w.InputRichBlockBlockQuotation = &models.InputRichBlockBlockQuotation{Blocks: b.children.wire()}
	case folded:
		w.Type = models.RichBlockTypeDetails
		w.InputRichBlockDetails = &models.InputRichBlockDetails{Summary: text, Blocks: b.wireContent()}
	case list:
		w.Type = models.RichBlockTypeList
		w.InputRichBlockList = &models.InputRichBlockList{Items: wireItems(b.children)}
	case table:
		w.Type = models.RichBlockTypeTable
		w.InputRichBlockTable = &models.InputRichBlockTable{Cells: wireCells(b.children), IsBordered: true}
	default:
		w.Type = models.RichBlockTypeParagraph
		w.InputRichBlockParagraph = &models.InputRichBlockParagraph{Text: text}
	}
	return w
}

// wireContent is for blocks that must hold at least one other.
func (b Block) wireContent() []models.InputRichBlock {
	if b.children.IsBlank() {
		return []models.InputRichBlock{Text("…").wire()}
	}
	return b.children.wire()
}

func wireItems(items Document) []models.InputRichBlockListItem {
	wired := make([]models.InputRichBlockListItem, len(items))
	for i, entry := range items {
		wired[i].Blocks = entry.wireContent()
		if entry.number != unnumbered {
			wired[i].Type, wired[i].Value = "1", entry.number
		}
	}
	return wired
}

func wireCells(rows Document) [][]models.RichBlockTableCell {
	wired := make([][]models.RichBlockTableCell, len(rows))
	for i, line := range rows {
		for _, value := range line.children {
			wired[i] = append(wired[i], models.RichBlockTableCell{
				Text: new(wireText(value.text)), IsHeader: i == 0, Align: value.detail, Valign: "top",
			})
		}
	}
	return wired
}

func wireText(spans []span) models.RichText {
	var texts []models.RichText
	for _, s := range merged(spans) {
		texts = append(texts, s.wire())
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return models.RichText{Array: texts}
}

// merged joins neighbours of one style, which the parser leaves in many pieces.
func merged(spans []span) (joined []span) {
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && joined[last].style == s.style {
			joined[last].text += s.text
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (s span) wire() models.RichText {
	text := models.RichText{PlainText: s.text}
	if s.code {
		text = models.RichText{Type: models.RichTextTypeCode, RichTextCode: &models.RichTextCode{Text: text}}
		text = models.RichText{Type: models.RichTextTypeMarked, RichTextMarked: &models.RichTextMarked{Text: text}}
	}
	if s.bold {
		text = models.RichText{Type: models.RichTextTypeBold, RichTextBold: &models.RichTextBold{Text: text}}
	}
	if s.italic {
		text = models.RichText{Type: models.RichTextTypeItalic, RichTextItalic: &models.RichTextItalic{Text: text}}
	}
	if s.struck {
		text = models.RichText{Type: models.RichTextTypeStrikethrough, RichTextStrikethrough: &models.RichTextStrikethrough{Text: text}}
	}
	if s.url != "" {
		text = models.RichText{Type: models.RichTextTypeURL, RichTextURL: &models.RichTextURL{Text: text, URL: s.url}}
	}
	return text
}
