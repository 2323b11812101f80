package chart

import (
	"html/template"
	"unicode/utf8"

	"github.com/go-analyze/charts/chartdraw"
)

// Bar is a rate, in Y, with its error bar and the samples behind it.
type Bar struct {
	Point
	Label, Value, Class string
	Samples             []float64
}

// Bars draws horizontal bars on an axis of rates. Each label is above its bar, where long ones fit.
func Bars(bars []Bar, leastHeight int) (template.HTML, error) {
	const below, values = 30, 62
	row := max(38, (leastHeight-below)/max(len(bars), 1))
	var points []Point
	for _, b := range bars {
		points = append(points, b.Point)
		for _, sample := range b.Samples {
			points = append(points, Point{Y: sample})
		}
	}
	x, y := Rates(Reach(points)), Percent()
	y.hidden = true
	return render(x, y, len(bars)*row+below, chartdraw.Box{Top: 1, Left: 2, Right: values, Bottom: 4, IsSet: true}, func(c canvas) {
		for i, b := range bars {
			thickness := min(row-24, 44)
			c.bar(b, x, c.Top+i*row+(row-24-thickness)/2, thickness)
		}
	})
}

func (c canvas) bar(b Bar, axis Axis, top, thickness int) {
	const longest, longestSmall = 82, 104 // characters
	class := "label"
	if utf8.RuneCountInString(b.Label) > longest {
		class += " small"
	}
	upper, middle, lower, end := top+18, top+18+thickness/2, top+18+thickness, c.x(b.Y)
	c.text(class, shorten(b.Label, longestSmall), c.Left, top+13)
	c.text("value", b.Value, width-1, middle+4)
	c.path("track", c.Left, upper, c.Right, upper, c.Right, lower, c.Left, lower)
	c.path("bar "+b.Class, c.Left, upper, end, upper, end, lower, c.Left, lower)
	if b.High > b.Low {
		low, high, lowCap, highCap := c.x(b.Low), c.x(b.High), capSize(axis, b.Low), capSize(axis, b.High)
		c.path("error", low, middle-lowCap, low, middle+lowCap, low, middle, high, middle, high, middle-highCap, high, middle+highCap)
	}
	for _, sample := range b.Samples {
		c.dot("sample", 2.2, c.x(sample), middle)
	}
}

// shorten drops the middle, since names often differ only at one end.
func shorten(text string, most int) string {
	runes := []rune(text)
	if len(runes) <= most {
		return text
	}
	return string(runes[:most/2-1]) + "…" + string(runes[len(runes)-most/2:])
}
