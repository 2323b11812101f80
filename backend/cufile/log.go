package cufile

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

const logVariable = "CUFILE_LOGFILE_PATH"

// privateLog takes the log that cuFile would leave in the working directory. The file has no name,
// so nothing remains even of a killed run. A user who sets CUFILE_LOGFILE_PATH keeps their log.
type privateLog struct{ file *os.File }

func newPrivateLog() privateLog {
	if os.Getenv(logVariable) != "" {
		return privateLog{}
	}
	file, err := os.CreateTemp("", "gdsbench-cufile-*.log")
	if err != nil {
		_ = os.Setenv(logVariable, os.DevNull)
		return privateLog{}
	}
	_ = os.Remove(file.Name())
	_ = os.Setenv(logVariable, fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
	return privateLog{file}
}

// lastError is the message of the log's last error line, or "".
func (l privateLog) lastError() string {
	if l.file == nil {
		return ""
	}
	info, err := l.file.Stat()
	if err != nil {
		return ""
	}
	tail := make([]byte, min(info.Size(), 8192))
	n, _ := l.file.ReadAt(tail, info.Size()-int64(len(tail)))
	last := ""
	for line := range strings.Lines(string(tail[:n])) {
		if _, message, found := strings.Cut(line, " ERROR "); found {
			last = strings.TrimSpace(message)
		}
	}
	return last
}

func (l privateLog) close() error {
	if l.file == nil {
		return nil
	}
	return errors.Join(os.Unsetenv(logVariable), l.file.Close())
}
