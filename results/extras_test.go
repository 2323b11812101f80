package results

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestSpaceThatIsUnknownIsNull(t *testing.T) {
	for start, want := range map[Start]string{
		{}:                         `null,"used_bytes":null,"inodes":null,"used_inodes":null}`,
		{Capacity: 9}:              `9,"used_bytes":0,"inodes":null,"used_inodes":null}`,
		{Inodes: 5, UsedInodes: 2}: `null,"used_bytes":null,"inodes":5,"used_inodes":2}`,
	} {
		var back Start
		text, err := json.Marshal(start)
		if err != nil || !strings.HasSuffix(string(text), want) || json.Unmarshal(text, &back) != nil || back != start {
			t.Errorf("%+v: got %s, %v, and %+v back", start, text, err, back)
		}
	}
}
