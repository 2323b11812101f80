package survey

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gdsbench/internal/options"
	"gdsbench/internal/prose"
)

// command is a shell's line for a read that makes and removes its own files.
func (s *survey) command(r read) string {
	prefix, program, file := "", s.program, s.Path()
	if strings.Contains(file, "@") {
		// -o would take the directory's name for a list.
		prefix, file = "cd -- "+quote(s.Directory)+" && ", options.SurveyFile
		if self, err := filepath.Abs(program); err == nil && strings.Contains(program, "/") {
			program = self
		}
	}
	words := slices.Concat([]string{program, "-o", file}, s.fileWords(), s.readWords(r), []string{"--duration", s.duration.String(), "-i", strconv.Itoa(s.rounds)})
	for i := range words {
		words[i] = quote(words[i])
	}
	return prefix + strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./,:+@-]+$`)

// quote makes a word safe for a shell. What a terminal would not show becomes an escape, in the $'...' of POSIX.1-2024.
func quote(word string) string {
	switch {
	case plainWord.MatchString(word):
		return word
	case prose.Printable(word) == word && utf8.ValidString(word):
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	text := []byte("$'")
	for _, b := range []byte(word) {
		if plainWord.Match([]byte{b}) {
			text = append(text, b)
		} else {
			text = fmt.Appendf(text, `\%03o`, b)
		}
	}
	return string(text) + "'"
}
