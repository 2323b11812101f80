package prose

import (
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	word, path := strings.Repeat("é", 47), "/"+strings.Repeat("p", 120)
	got := Wrap("fix: ", word+" "+word+" a\x1b[2J\u202e "+path+"\nend")
	want := "fix: " + word + " " + word + "\n     a?[2J?\n     " + path + "\n     end\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
