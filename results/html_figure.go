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
	name   string
	points []chart.Point
}

// htmlColours is how many series the style sheet can tell apart.
const htmlColours = 8

// lines draws at most htmlColours lines. A name keeps its colour from figure to figure where it can.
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

func (p *htmlPage) colour(lines []htmlLine) []int {
	colours := slices.Repeat([]int{-1}, len(lines))
	for i, line := range lines {
		if colour, ok := p.colours[line.name]; ok && !slices.Contains(colours, colour) {
			colours[i] = colour
		}
	}
	for i, line := range lines {
		for free := 0; colours[i] < 0; free++ {
			if !slices.Contains(colours, free) {
				colours[i], p.colours[line.name] = free, free
			}
		}
	}
	return colours
}

func (p *htmlPage) bars(f htmlFigure, bars []chart.Bar) htmlFigure {
	svg, err := chart.Bars(bars)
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
	if slices.Contains([]string{"host", "staged", "bounce", "direct", "mixed"}, path) {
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
