package chart

import (
	"html/template"
	"math"

	"github.com/go-analyze/charts/chartdraw"
)

// Height is that of a plot of lines.
const Height = 280

// Line is a series of points, in the order in which they are joined.
type Line struct {
	Class  string
	Points []Point
	Dots   bool
}

// Lines draws lines with their error bars.
func Lines(x, y Axis, lines []Line) (template.HTML, error) {
	return render(x, y, Height, chartdraw.Box{Top: 6, Left: 4, Right: 10, Bottom: 8, IsSet: true}, func(c canvas) {
		for _, tick := range y.ticks[1:] {
			value := tick.Value
			if y.log {
				value = math.Pow(10, value)
			}
			c.path("rule", c.Left, c.y(value), c.Right, c.y(value))
		}
		for i, line := range lines {
			// Error bars at one x would hide each other.
			shift := 0
			if hasErrorBars(lines) {
				shift = 3*i - 3*(len(lines)-1)/2
			}
			c.line(line, y, shift)
		}
	})
}

func hasErrorBars(lines []Line) bool {
	for _, line := range lines {
		for _, p := range line.Points {
			if p.High > p.Low {
				return true
			}
		}
	}
	return false
}

func (c canvas) line(line Line, axis Axis, shift int) {
	var xy []int
	for _, p := range line.Points {
		x := c.x(p.X) + shift
		xy = append(xy, x, c.y(p.Y))
		if p.High > p.Low {
			low, high, lowCap, highCap := c.y(p.Low), c.y(p.High), capSize(axis, p.Low), capSize(axis, p.High)
			c.path("error "+line.Class, x-lowCap, low, x+lowCap, low, x, low, x, high, x-highCap, high, x+highCap, high)
		}
	}
	if len(xy) > 2 {
		c.path("line "+line.Class, xy...)
	}
	for i := 0; i < len(xy) && (line.Dots || len(xy) == 2); i += 2 {
		c.dot("dot "+line.Class, 3.5, xy[i], xy[i+1])
	}
}

// capSize is zero for the end of an error bar that runs off the axis.
func capSize(axis Axis, end float64) int {
	if axis.holds(end) {
		return 4
	}
	return 0
}
