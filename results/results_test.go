package results

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gdsbench/internal/testenv"
)

func phase(access string, iteration int, mibPerSecond float64) Phase {
	return Phase{
		Access: access, Iteration: iteration, Status: OK, Bytes: 1 << 30, Seconds: 1024 / mibPerSecond, DataPath: "bounce",
		BytesPerSecond: new(mibPerSecond * (1 << 20)), IOPS: &mibPerSecond, CPUSecondsPerGiB: new(0.25), Latency: &Latency{P50: 81_500, P99: 2_400_000},
		Warnings: []Warning{{"bounce", ""}},
	}
}

func document() *Document {
	test := Test{
		Settings: Settings{API: "cufile", Memory: "gpu", Submit: "sync", Tasks: 2, File: "=cmd|\x1b[2J\",x", ODirect: true, TransferSize: 1 << 20, BlockSize: 1 << 29, Segments: 1},
		Phases:   []Phase{phase("read", 0, 100), phase("read", 1, 200), phase("read", 2, 600), phase("read", 3, 9000), {Access: "read", Iteration: 4, Status: Failed, DataPath: "unverified"}},
	}
	test.Phases[0].VerifyErrors, test.Phases[0].Seed = new(int64(0)), new(int64(-5))
	test.Phases[0].VerifiedBytes = 1 << 30
	test.Phases[3].Status, test.Phases[3].Verification = Interrupted, Verification{VerifiedBytes: 1 << 20, VerifyErrors: new(int64(0))}
	test.Phases[4].VerifyErrors = new(int64(3))
	test.Summary = Summarise(test.Phases)
	return &Document{Status: Failed, Tests: []Test{test}, Hosts: []Host{{Name: "@node", FileSystems: []FileSystem{{Type: "xfs"}}, GPUs: []GPU{{Name: "H100"}}}}}
}

func TestSummary(t *testing.T) {
	s := document().Tests[0].Summary
	if len(s) != 1 || s[0].Iterations != 3 {
		t.Fatalf("got %+v", s)
	}
	// t(0.975, 2) is 4.302653, and the sample variance of 100, 200 and 600 is 70000.
	margin := 4.302653 * math.Sqrt(70000.0/3)
	for i, c := range [][2]float64{{s[0].Min, 100}, {s[0].Mean, 300}, {s[0].Max, 600}, {*s[0].StdDev, math.Sqrt(70000)}, {s[0].CI95[0], 300 - margin}, {s[0].CI95[1], 300 + margin}} {
		if math.Abs(c[0]/(1<<20)-c[1]) > 0.001 {
			t.Errorf("value %d: got %g MiB/s, want %g", i, c[0]/(1<<20), c[1])
		}
	}
	if one := Summarise([]Phase{phase("write", 0, 1)})[0]; one.StdDev != nil || one.CI95 != nil {
		t.Errorf("one iteration has a spread: %+v", one)
	}
}

func TestTable(t *testing.T) {
	var out strings.Builder
	testenv.Must(t, WriteTable(&out, document()))
	if want, err := os.ReadFile("testdata/table.txt"); err != nil || out.String() != string(want) {
		t.Errorf("got\n%s", out.String())
	}
}

func TestCSV(t *testing.T) {
	var out bytes.Buffer
	testenv.Must(t, WriteCSV(&out, document()))
	rows, err := csv.NewReader(&out).ReadAll()
	if err != nil || len(rows) != 6 {
		t.Fatal(len(rows), err)
	}
	field := func(row int, column string) string { return rows[row][slices.Index(rows[0], column)] }
	for _, c := range [][2]string{
		{field(1, "file"), "'=cmd|\x1b[2J\",x"}, {field(1, "hosts"), "'@node"}, {field(1, "seed"), "-5"},
		{field(1, "bytes_per_second"), "104857600"}, {field(1, "latency_p99_ns"), "2400000"}, {field(1, "verify_errors"), "0"},
		{field(1, "warnings"), "bounce"}, {field(1, "summary_mean"), "314572800"}, {field(1, "odirect"), "true"},
		{field(2, "verify_errors"), ""}, {field(5, "bytes_per_second"), ""}, {field(5, "latency_p50_ns"), ""}, {field(5, "status"), "failed"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
	for f := range reflect.TypeFor[Settings]().Fields() {
		if !slices.Contains(rows[0], f.Tag.Get("json")) {
			t.Errorf("the setting %s has no column", f.Name)
		}
	}
}
