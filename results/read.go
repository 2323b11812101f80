package results

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"gdsbench/internal/charset"
	"gdsbench/internal/fault"
	"gdsbench/internal/units"
)

const maxFileSize = units.GiB

// ReadFile reads a result that --json wrote.
func ReadFile(path string) (*Document, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	}
	const remedy = "Name a file that --json wrote."
	if err != nil {
		return nil, fault.New(fault.Usage, "cannot read %s: %w", path, errors.Unwrap(err)).Advise(remedy)
	}
	if len(data) > maxFileSize {
		return nil, fault.New(fault.Usage, "%s is over the limit of 1 GiB", path).Advise(remedy)
	}
	doc := new(Document)
	if err := json.Unmarshal(charset.UTF8(data), doc); err != nil {
		return nil, fault.New(fault.Usage, "%s is not a result: %w", path, err).Advise(remedy)
	}
	if doc.Schema != Schema {
		return nil, fault.New(fault.Usage, "%s is not a result of schema %d", path, Schema).Advise(remedy)
	}
	return doc, nil
}
