package intent

import (
	"regexp"
	"strings"
)

const removing = `remov|delet|drop|get rid|mov(?:e|ing)\b|supprim|retir|d[ée]plac`

var (
	removes = regexp.MustCompile(`(?i)\b(?:` + removing + `)`)
	// namedRemoval matches such a word where it is the name of something: "a Delete method", "remove(sku)".
	namedRemoval = regexp.MustCompile(`(?i)\b(?:an?|the|new|une?) \x60?(?:` + removing + `)\w*|\b(?:` + removing + `)\w*(?:\(|_|\x60? (?:method|button|endpoint|handler)\b(?:$|[.,]| (?:to|that|which|for)\b))`)
	// takesAway matches a verb after which a name is gone, and captures what follows it in its sentence.
	takesAway = regexp.MustCompile(`(?i)\b(?:` + removing + `|renam|renomm|call it|be (?:called|named)|change the name)\pL*(?: of)? ?((?:[^.;\n]|\.\w)*)`)
	// refersBack matches the object of a verb that speaks of something earlier.
	refersBack = regexp.MustCompile(`(?i)^(?:$|it\b|them\b|both\b|-l[ea])`)
	isPassive  = regexp.MustCompile(`(?i)^(?:call it|be |\pL+(?:ed|é|ée)(?:$|\PL))`)
	// setting matches what says where the object is, or where it goes.
	setting = regexp.MustCompile(`(?i)\w+['’]s |\w+\.|(?:^| )(?:from|in|of|inside|to|into|as|de|du|dans|vers|en) .*`)
)

// Removes reports whether a request speaks of removing or moving something.
func Removes(request string) bool {
	return removes.MatchString(namedRemoval.ReplaceAllString(request, ""))
}

// TakenAway returns the words by which a request names what is to be removed, moved or renamed.
// For "Remove the retry from Store.Close", that is "the retry".
func TakenAway(request string) string {
	request = namedRemoval.ReplaceAllString(request, "")
	var objects []string
	for at := 0; ; {
		match := takesAway.FindStringSubmatchIndex(request[at:])
		if match == nil {
			return strings.Join(objects, " ")
		}
		object := request[at+match[2] : at+match[3]]
		if refersBack.MatchString(object) || isPassive.MatchString(request[at+match[0]:]) {
			object = request[at : at+match[0]]
		}
		objects, at = append(objects, setting.ReplaceAllString(object, "")), at+match[2]
	}
}
