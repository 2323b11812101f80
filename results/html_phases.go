package results

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gdsbench/internal/chart"
)

// phaseLines gives a line for each iteration of a lone test, or else for the typical iteration of
// the featured tests. A phase for which draw has no points has no line.
func (p *htmlPage) phaseLines(g htmlGroup, draw func(*Phase) []chart.Point) (lines []htmlLine, note string) {
	const most = 6
	if p.oneTest() {
		phases := slices.DeleteFunc(slices.Clone(g.results[0].sound), func(phase Phase) bool { return len(draw(&phase)) == 0 })
		for _, phase := range htmlSpaced(phases, most) {
			lines = append(lines, htmlLine{name: "iteration " + strconv.Itoa(phase.Iteration), points: draw(&phase)})
		}
		return lines, pick(len(phases) > most, fmt.Sprintf("%d of %d iterations, evenly spaced.", most, len(phases)), "")
	}
	results := slices.DeleteFunc(slices.Clone(g.results), func(r *htmlResult) bool { return len(draw(r.typical)) == 0 })
	for _, r := range htmlFeatured(results, most) {
		lines = append(lines, htmlLine{r.label(), r.path, draw(r.typical)})
		if r.Iterations > 1 {
			note = "Each line is its test's median iteration."
		}
	}
	return lines, join(" ", pick(len(lines) < len(g.results), fmt.Sprintf("%d of %d tests.", len(lines), len(g.results)), ""), note)
}

func (p *htmlPage) absent(what string) string {
	return pick(len(p.groups()) == 0, htmlNoResult, "This result has no "+what+".")
}

func (p *htmlPage) latency() htmlSection {
	s := htmlSection{
		ID: "latency", Title: "Latency", Absent: p.absent("latency percentiles"),
		Lead: "The time within which each share of the requests completed, on a logarithmic scale. A steep right end is a long tail.",
	}
	x := chart.Categories([]string{"min", "p50", "p90", "p99", "p99.9", "max"}).Named("percentile of requests")
	for _, g := range p.mainGroups() {
		lines, note := p.phaseLines(g, (*Phase).percentilePoints)
		least, most := math.Inf(1), 0.0
		for _, point := range htmlPoints(lines) {
			least, most = min(least, point.Y), max(most, point.Y)
		}
		if len(lines) > 0 {
			s.Figures = append(s.Figures, p.lines(htmlFigure{Title: g.title + " latency", Note: note}, x, chart.Latencies(least, most), lines, true))
		}
	}
	return s
}

func (p *Phase) percentilePoints() (points []chart.Point) {
	l := p.Latency
	if l == nil || l.P50 <= 0 {
		return nil
	}
	for i, ns := range []int64{l.Min, l.P50, l.P90, l.P99, l.P999, l.Max} {
		if ns > 0 {
			points = append(points, chart.Point{X: float64(i), Y: float64(ns)})
		}
	}
	return points
}

func (p *htmlPage) timeline() htmlSection {
	s := htmlSection{
		ID: "time", Title: "Throughput over time", Absent: p.absent("record of throughput over time"),
		Lead: "Completed requests of all tasks. A step down is often a cache that has filled up. Nothing completes during a final fsync.",
	}
	for _, g := range p.mainGroups() {
		lines, note := p.phaseLines(g, (*Phase).timelinePoints)
		end := 0.0
		for _, point := range htmlPoints(lines) {
			end = max(end, point.X)
		}
		if len(lines) > 0 {
			x := chart.Seconds(end).Named("time since the phase began")
			s.Figures = append(s.Figures, p.lines(htmlFigure{Title: g.title + " throughput", Note: note}, x, htmlRates(lines), lines, false))
		}
	}
	return s
}

// timelinePoints puts each interval's rate at its middle, and carries the first and last to the ends.
func (p *Phase) timelinePoints() (points []chart.Point) {
	const most = 150
	t := p.Timeline
	if t == nil || len(t.Bytes) == 0 || !(t.IntervalSeconds > 0) || !(p.Seconds > 0) {
		return nil
	}
	merge := (len(t.Bytes) + most - 1) / most
	start, bytes := 0.0, 0.0
	for i, n := range t.Bytes {
		bytes += float64(n)
		end := float64(i+1) * t.IntervalSeconds
		if i == len(t.Bytes)-1 {
			end = p.Seconds
		} else if (i+1)%merge != 0 || p.Seconds-end < float64(merge)*t.IntervalSeconds/2 {
			continue // one request in a sliver at the end would be a spike
		}
		points = append(points, chart.Point{X: (start + end) / 2, Y: bytes / (end - start)})
		start, bytes = end, 0
	}
	return slices.Concat([]chart.Point{{Y: points[0].Y}}, points, []chart.Point{{X: p.Seconds, Y: points[len(points)-1].Y}})
}
