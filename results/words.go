package results

import (
	"slices"
	"strings"
)

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

const unknown = "-"

func known(value *float64, format func(float64) string) string {
	if value == nil {
		return unknown
	}
	return format(*value)
}

func orUnknown(text string) string { return pick(text == "", unknown, text) }

// join leaves out what is empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
