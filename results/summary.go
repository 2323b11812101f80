package results

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Summary describes the bytes per second of one access over the iterations that ended well.
type Summary struct {
	Access     string      `json:"access"`
	Iterations int         `json:"iterations"`
	Min        float64     `json:"min"`
	Mean       float64     `json:"mean"`
	Max        float64     `json:"max"`
	StdDev     *float64    `json:"stddev"` // of the sample
	CI95       *[2]float64 `json:"ci95"`   // of the mean, by Student's t
}

// Summarise gives a summary for each access that has a good phase.
func Summarise(phases []Phase) []Summary {
	summaries := []Summary{}
	for _, access := range []string{"write", "read"} {
		var rates []float64
		for i := range phases {
			if p := &phases[i]; p.Access == access && p.Status == OK && p.BytesPerSecond != nil {
				rates = append(rates, *p.BytesPerSecond)
			}
		}
		if len(rates) > 0 {
			summaries = append(summaries, summarise(access, rates))
		}
	}
	return summaries
}

func summarise(access string, rates []float64) Summary {
	s := Summary{Access: access, Iterations: len(rates), Min: slices.Min(rates), Mean: stat.Mean(rates, nil), Max: slices.Max(rates)}
	if n := float64(len(rates)); n > 1 {
		s.StdDev = new(stat.StdDev(rates, nil))
		margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * *s.StdDev / math.Sqrt(n)
		s.CI95 = &[2]float64{s.Mean - margin, s.Mean + margin}
	}
	return s
}
