// Package intent tells from their words alone what a request asks for, and whether a reply
// stops short of it. It knows English and French. Whatever it cannot tell is [Unclear].
package intent

import (
	"regexp"
	"slices"
	"strings"
)

// Kind is what a request asks for.
type Kind int

const (
	// Unclear covers statements, and other languages.
	Unclear Kind = iota
	// Change asks for files to be changed, or says what is wrong with them.
	Change
	// Answer asks for words, or for something to be run.
	Answer
)

const (
	courtesies = `(?:(?:please|pls|now|also|then|and|just|ok|okay|so|(?:can|could|would|will) you|let's|lets|(?:i|we)(?: want| need|'d like| would like)(?: you)? to|` +
		`(?:peux|pourrais)-tu|(?:pouvez|pourriez)-vous|merci de|il faut|s'il (?:te|vous) pla[iî]t|maintenant|puis|et)[ ,]+)*`
	changeVerbs = `fix|add|rename|remove|delete|drop|change|replace|update|implement|refactor|move|make|set|create|edit|modify|correct|` +
		`repair|convert|extract|bump|raise|increase|lower|decrease|reduce|switch|handle|support|insert|append|rewrite|simplify|get rid of|` +
		`treat|put|allow|prevent|reject|accept|ignore|skip|sort|round|limit|cap|strip|trim|validate|return|throw|stop \w+ing|call it|give \S+ an?|get (?:\S+ ){1,2}(?:passing|to pass|green)|` +
		`write (?:\S+ ){0,3}tests?|write an? (?:\S+ ){0,2}(?:module|file|function|method|class|script)|(?:corrig|ajout|renomm|supprim|chang|remplac|modifi|impl[ée]ment|d[ée]plac|cr[ée]|r[ée]par|retir)(?:e|er|ez)|(?:mets|mettre|mettez) à jour`
	answerOpeners = `what|where|which|why|how|who|when|is|are|does|do|explain|describe|summari[sz]e|show|list|tell|give (?:me|an?)|find|look|read|review|` +
		`compare|check|run|suggest|propose|plan|` +
		`que|quel(?:le)?s?|qu'est-ce|où|pourquoi|comment|combien|est-ce|explique[rz]?|résume[rz]?|montre[rz]?|décris|lance[rz]?`
	// wordEnd stands for \b, which knows only ASCII.
	wordEnd = `(?:$|[^\pL\pN_(])`
)

var (
	// indentedCode matches an indented line that is no item of a list.
	indentedCode = regexp.MustCompile(`\n(?: {4}|\t)[ \t]*\pL[^\n]*`)
	joint        = regexp.MustCompile(`(?i)[.;]\s+|,? (?:and(?: then| also)?|then|et|puis) `)
	// opensOrder is wider than opensChange: these verbs ask for a change only beside one.
	opensOrder = regexp.MustCompile(`(?i)^` + courtesies + `(?:have|use|call|show|include|print|` + changeVerbs + `)` + wordEnd)
	sentence   = regexp.MustCompile(`[.!?;:]\s+|\n+`)
	// A verb may follow a place or another verb: "In a.py, rename…", "Find the bug and fix it".
	ordersChange = regexp.MustCompile(`(?i)(?:^[-*\d.) ]*|^(?:in|dans|for|pour) [^,]{1,80}?,? |, | and | et )` + courtesies + `(?:` + changeVerbs + `)` + wordEnd)
	opensChange  = regexp.MustCompile(`(?i)^` + courtesies + `(?:` + changeVerbs + `)` + wordEnd)
	politeChange = regexp.MustCompile(`(?i)\b(?:(?:can|could|would) you|please) ` + courtesies + `(?:` + changeVerbs + `)` + wordEnd)
	// A favour ends with a question mark whatever it asks for.
	asksFavour  = regexp.MustCompile(`(?i)^(?:(?:can|could|would|will) (?:you|we)|(?:peux|pourrais)-tu|(?:pouvez|pourriez)-vous) `)
	greets      = regexp.MustCompile(`(?i)^` + courtesies + `(?:thanks|thank|hi|hello|merci|bonjour)` + wordEnd)
	opensAnswer = regexp.MustCompile(`(?i)^` + courtesies + `(?:` + answerOpeners + `)` + wordEnd)
	// In "Explain how we parse and sort rows", the second verb is no order. In "Explain why it fails and fix it", it is.
	asksAbout  = regexp.MustCompile(`(?i)^` + courtesies + `(?:explain|describe|summari[sz]e|tell me|show me|how|what|why|where|which|explique[rz]?|comment|pourquoi)` + wordEnd)
	addsOrder  = regexp.MustCompile(`(?i)(?:(?:, (?:and |et )?|\b(?:then|puis) )` + courtesies + `(?:` + changeVerbs + `)|\b(?:and|et) (?:fix|correct|repair|corrige[rz]?|(?:` + changeVerbs + `) (?:it|them|that|this)))` + wordEnd)
	needsTools = regexp.MustCompile(`(?i)\b(?:run|list|search|grep|git|commits?|pass(?:es|ing)?|lance[rz]?)\b`)
	forbids    = regexp.MustCompile(`(?i)\b(?:(?:do not|don't|without) (?:chang|edit|modify|touch)\w* (?:any(?:thing| files?| code)|the code|it)(?:[.,!]|$| yet)|change nothing|no changes|ne (?:change|modifie)z? rien|sans rien)`)
	notFiles   = regexp.MustCompile(`(?i)\b(?:make sure|make (?:a|me a) (?:plan|list|summary)|(?:set|update|give|put) (?:me|us))\b`)

	reportsFault = regexp.MustCompile(`(?i)\b(?:should|shouldn't|must|needs? to|instead of|crash\w*|fail(?:s|ing)|wrong|broken|bug|devrait|doit|au lieu d|plante)`)

	failure        = regexp.MustCompile(`(?i)\b(?:fail\w*|pass(?:es|ing)?|red|green|broken|broke|[ée]chou\w*|passe\w*)\b`)
	tests          = regexp.MustCompile(`(?i)\b(?:tests?|specs?|suite|ci|build)\b`)
	renames        = regexp.MustCompile(`(?i)\b(?:renam|renomm|call it |be (?:called|named) |change the name of )`)
	comments       = regexp.MustCompile(`(?i)comment|doc|note|explain|annotat|typo|spell|word|translat|todo|licen[cs]e|copyright|header|lint|faute|orthograph|tradu`)
	beyondRenaming = regexp.MustCompile(`(?i)\b(?:only|except|not|add|remove|delete|make|return|move|seulement|sauf|ajoute|(?:do|must|should)n['’]t)\b`)
	// reminder matches words that look like a further order, and only insist on this one.
	reminder = regexp.MustCompile(`(?i)(?:n['’]t|\bnot) (?:forget|miss|break|keep|leave)\b|\bmake sure\b`)
	crashes  = regexp.MustCompile(`(?i)\b(?:crash|panic|throws|raises|bug|plante)`)
	shortens = regexp.MustCompile(`(?i)\b(?:shorte[nr]|simplif|rewrit|refactor|condens|dedup|clean|raccourci|r[ée][ée]cri)`)
	commands = regexp.MustCompile(`(?i)(?:^|\b(?:and|then|et|puis) |[.,] )(?:commit|push|install|deploy|start (?:the|it|up|my|our|an? (?:\S+ )?serv\w+)|publish|installe)\b`)
	// outsideTools matches a request that names what to use. "Fix the MCP parser" and "Change the URL to https://…" do not.
	outsideTools = regexp.MustCompile(`(?i)\b(?:use|using|with|via|through|ask|avec|utilise[rz]?) (?:\S+ ){0,3}(?:mcp|skill)(?:\b|__)|` +
		`\b(?:read|fetch|open|summari[sz]e|according to|what does|lis|résume|d'après) (?:\S+ ){0,3}<?https?://`)
	codeWords = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	paths     = regexp.MustCompile(`[\pL\pN_.-]*(?:/[\pL\pN_.-]+)*\.[A-Za-z]\w{0,5}\b`)
)

// endBytes is how much of each end of a long request is read. What lies between is pasted text.
const endBytes = 8 << 10

// proseOf returns the user's own words in a request.
func proseOf(request string) string {
	var unfenced strings.Builder
	for i, part := range strings.Split(request, "```") {
		if i%2 == 0 {
			unfenced.WriteString(part)
		}
	}
	return strings.TrimSpace(indentedCode.ReplaceAllString(endsOf(unfenced.String()), ""))
}

func endsOf(text string) string {
	if len(text) <= 2*endBytes {
		return text
	}
	return text[:endBytes] + text[len(text)-endBytes:]
}

// Of returns what a request asks for.
func Of(request string) Kind {
	prose := proseOf(request)
	if forbids.MatchString(prose) {
		return Answer
	}
	kind, isQuestion := Unclear, strings.HasSuffix(prose, "?")
	sentences := sentence.Split(notFiles.ReplaceAllString(prose, "check"), -1)
	for _, words := range sentences {
		isFavour := asksFavour.MatchString(words)
		asks := opensAnswer.MatchString(words) || (strings.HasSuffix(words, "?") && !isFavour)
		switch {
		case opensChange.MatchString(words), politeChange.MatchString(words):
			return Change
		case (!isQuestion || isFavour) && ordersChange.MatchString(words) && (!asksAbout.MatchString(words) || addsOrder.MatchString(words)):
			return Change
		case asks && !strings.HasPrefix(strings.ToLower(words), "when "):
			kind = Answer
		}
	}
	// A greeting may stand beside a request. But "Thanks. That was the bug." reports no fault.
	switch isGreeting := slices.ContainsFunc(sentences, greets.MatchString); {
	case kind != Unclear:
		return kind
	case isGreeting && len(sentences) == 1:
		return Answer
	case !isGreeting && !isQuestion && reportsFault.MatchString(prose):
		return Change
	}
	return Unclear
}

// IsQuestion reports whether a request asks for words that reading some code can give.
func IsQuestion(request string) bool {
	return Of(request) == Answer && !needsTools.MatchString(endsOf(request)) && !outsideTools.MatchString(endsOf(request))
}

// Orders returns the clauses of a request that each ask for a change.
func Orders(request string) []string {
	return slices.DeleteFunc(joint.Split(request, -1), func(clause string) bool { return !opensOrder.MatchString(clause) })
}

// AboutFailingTests reports whether a request says that tests fail, or are to pass.
func AboutFailingTests(request string) bool {
	return failure.MatchString(request) && (strings.Contains(strings.ToLower(request), "test") || tests.MatchString(request))
}

// ChangesTests reports whether a request may be for the tests themselves to change.
func ChangesTests(request string) bool {
	return Renames(request) || (tests.MatchString(strings.ReplaceAll(request, "_", " ")) && !AboutFailingTests(request))
}

// Renames reports whether a request speaks of renaming.
func Renames(request string) bool { return renames.MatchString(request) }

// MayOnlyRename reports whether a request could be for one new name everywhere, and for nothing else.
func MayOnlyRename(request string) bool {
	return len(renames.FindAllString(request, 2)) < 2 && !beyondRenaming.MatchString(reminder.ReplaceAllString(request, ""))
}

// ReportsFailure reports whether a request speaks of something that the tests might show.
func ReportsFailure(request string) bool {
	return AboutFailingTests(request) || crashes.MatchString(request)
}

// MayConcernComments reports whether a change to comments alone could be what a request is for.
func MayConcernComments(request string) bool {
	return comments.MatchString(request) || Renames(request) || Removes(request)
}

// Shortens reports whether a request may be for much of a text to go.
func Shortens(request string) bool { return Removes(request) || shortens.MatchString(request) }

// NeedsCommands reports whether a request also asks for what no edit can do, such as a commit or reading a web page.
func NeedsCommands(request string) bool {
	return commands.MatchString(endsOf(request)) || outsideTools.MatchString(endsOf(request))
}

// Words returns the words of a text that could be names in code.
func Words(text string) []string { return codeWords.FindAllString(text, -1) }

// Paths returns the words of a text that could be the names of files.
func Paths(text string) []string { return paths.FindAllString(text, -1) }
