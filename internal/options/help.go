package options

import (
	"cmp"
	"fmt"
	"strings"
)

const synopsis = `gdsbench measures how fast data moves between storage and host or GPU memory.

  gdsbench -o /data/f                               write 1 GiB and read it back
  gdsbench -o /data/f -w -R --gpuDirect --threads 8 the same through cuFile or hipFile, checked
  gdsbench -o /data/f -z -t 4k --iodepth 32 -D 10   random 4 KiB requests, up to 10 s a phase
`

const notes = `A SIZE is bytes, or takes k, m, g, t or p: powers of 1024. A TIME is seconds, or like 500ms or 5m.
Exit status: 0 success, 1 I/O or GPU failure, 2 bad usage or a refused file, 3 corrupt data,
4 a requested check failed, 128+n signal n.
`

const (
	helpWidth  = 100
	helpIndent = 28
)

func (o option) flagText() string {
	text := "--" + o.name
	if o.short != "" {
		text = "-" + o.short + ", " + text
	}
	if o.alias != "" {
		text += ", --" + o.alias
	}
	return strings.TrimSpace(text + " " + o.value.Type())
}

func (o option) defaultText() string { return cmp.Or(o.initial, o.rule) }

// Help is the text of --help.
func Help() string {
	var b strings.Builder
	b.WriteString(synopsis)
	for _, s := range new(draft).sections() {
		fmt.Fprintf(&b, "\n%s\n", s.title)
		for _, o := range s.options {
			text := o.help
			if o.defaultText() != "" {
				text += " (default " + o.defaultText() + ")"
			}
			writeEntry(&b, "  "+o.flagText(), text)
		}
	}
	return b.String() + "\n" + notes
}

func writeEntry(b *strings.Builder, line, text string) {
	for i, word := range strings.Fields(text) {
		if i == 0 && len(line) >= helpIndent-1 || len(line)+1+len(word) > helpWidth {
			b.WriteString(line + "\n")
			line = ""
		}
		line = fmt.Sprintf("%-*s %s", helpIndent-1, line, word)
	}
	b.WriteString(line + "\n")
}

// Reference is docs/options.md.
func Reference() string {
	var b strings.Builder
	b.WriteString("# Options\n\n<!-- Written by `make docs` from internal/options. -->\n\n" + notes)
	b.WriteString("\nSwitches group (`-wrk`) and take a value after `=` (`--fsync=false`). The last value of an option wins,\n" +
		"but `--json`, `--csv` and `--html` may be given any number of times. Every long name also works as a directive, after `-O`\n" +
		"or in a script, and every directive as a long name; neither minds case. [`--ior`](ior.md) changes the defaults.\n")
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, s := range new(draft).sections() {
		fmt.Fprintf(&b, "\n## %s\n\n| Option | Directive | Meaning | Default |\n|---|---|---|---|\n", s.title)
		for _, o := range s.options {
			fmt.Fprintf(&b, "| `%s` | %s | %s | %s |\n", cell(o.flagText()), strings.ReplaceAll(o.directive, " ", ", "), cell(o.help), o.defaultText())
		}
	}
	return b.String()
}
