// Package prose fits text for a terminal.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Width is the most columns that a line of gdsbench's own takes.
const Width = 100

// Printable keeps a path or a host name from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return '?'
		}
		return r
	}, text)
}

// Wrap breaks text between words into lines of at most [Width]. The first starts with lead, and the
// others with as many spaces. A longer word, such as a path, stays whole.
func Wrap(lead, text string) string {
	var out strings.Builder
	line, empty := lead, true
	for _, word := range strings.Fields(text) {
		if word = Printable(word); !empty && utf8.RuneCountInString(line+" "+word) > Width {
			out.WriteString(line + "\n")
			line, empty = strings.Repeat(" ", utf8.RuneCountInString(lead)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	return out.String() + strings.TrimRight(line, " ") + "\n"
}
