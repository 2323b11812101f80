//go:build !none && (hipfile || !cufile)

package kernels

import (
	"embed"
	"strings"
)

//go:embed objects/*.hsaco
var codeObjects embed.FS

func init() {
	// Reading embedded files cannot fail.
	entries, _ := codeObjects.ReadDir("objects")
	for _, entry := range entries {
		arch := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "kernels-"), ".hsaco")
		images[arch], _ = codeObjects.ReadFile("objects/" + entry.Name())
	}
}
