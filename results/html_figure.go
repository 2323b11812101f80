package results

import (
	"errors"
	"html/template"
	"slices"
	"strconv"

	"gdsbench/internal/chart"
)

type htmlSection struct {
	ID, Title string
	Lead      string // how to read the figures
	Absent    string // why there are none
	Figures   []htmlFigure
}

type htmlFigure struct {
	Title, Note string
	SVG         template.HTML
	Legend      []htmlKey
}

type htmlKey struct{ Class, Name string }

type htmlLine struct {
	name, path string
	points     []chart.Point
}

// htmlColours is how many series the style sheet can tell apart.
const htmlColours = 8

// htmlPaths have the first colours, in this order.
var htmlPaths = [...]string{"host", "bounce", "direct", "mixed", "staged"}

// lines draws at most htmlColours lines.
func (p *htmlPage) lines(f htmlFigure, x, y chart.Axis, lines []htmlLine, dots bool) htmlFigure {
	var drawn []chart.Line
	for i, colour := range p.colour(lines) {
		class := "s" + strconv.Itoa(colour)
		drawn = append(drawn, chart.Line{Class: class, Points: lines[i].points, Dots: dots})
		if lines[i].name != "" {
			f.Legend = append(f.Legend, htmlKey{class, lines[i].name})
		}
	}
	svg, err := chart.Lines(x, y, drawn)
	f.SVG, p.err = svg, errors.Join(p.err, err)
	return f
}

// colour gives a line the colour that its name had before, or else its path's, or else a free one.
func (p *htmlPage) colour(lines []htmlLine) []int {
	colours := slices.Repeat([]int{-1}, len(lines))
	offer := func(i, colour int) {
		if colours[i] < 0 && !slices.Contains(colours, colour) {
			colours[i], p.colours[lines[i].name] = colour, colour
		}
	}
	for i, line := range lines {
		if colour, ok := p.colours[line.name]; ok {
			offer(i, colour)
		}
	}
	for i, line := range lines {
		offer(i, slices.Index(htmlPaths[:], line.path))
	}
	for i := range lines {
		for colour := range htmlColours {
			offer(i, colour)
		}
	}
	return colours
}

func (p *htmlPage) bars(f htmlFigure, bars []chart.Bar, leastHeight int) htmlFigure {
	svg, err := chart.Bars(bars, leastHeight)
	f.SVG, p.err = svg, errors.Join(p.err, err)
	return f
}

func htmlPoints(lines []htmlLine) (points []chart.Point) {
	for _, line := range lines {
		points = append(points, line.points...)
	}
	return points
}

func htmlRates(lines []htmlLine) chart.Axis { return chart.Rates(chart.Reach(htmlPoints(lines))) }

func htmlPathClass(path string) string {
	if slices.Contains(htmlPaths[:], path) {
		return path
	}
	return "other"
}

// htmlSpaced picks at most so many items, evenly spaced, with the first and the last.
func htmlSpaced[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	picked := make([]T, most)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(most-1)]
	}
	return picked
}
