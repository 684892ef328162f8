package result

// Coverage says how much of one chart's own templates and values the cases reached. Subcharts do not count in it.
type Coverage struct {
	Chart       string         `json:"chart"`
	Lines       Share          `json:"lines"`
	Branches    Share          `json:"branches"`
	Files       []FileCoverage `json:"files"`
	NeverRead   []string       `json:"neverRead"`
	NeverVaried []string       `json:"neverVaried"`
	// Library marks a library chart, whose entry adds up what all the charts that use it reached. It lists no values.
	Library bool `json:"library,omitempty"`
	// Subcharts are those that are written in the chart's repository. Only explore fills them in.
	Subcharts []SubchartCoverage `json:"subcharts,omitempty"`
}

// SubchartCoverage is that of the templates of a subchart or a library chart.
type SubchartCoverage struct {
	Chart    string         `json:"chart"`
	Lines    Share          `json:"lines"`
	Branches Share          `json:"branches"`
	Files    []FileCoverage `json:"files"`
}

// A Share is a count of what ran, out of all.
type Share struct {
	Covered int `json:"covered"`
	Total   int `json:"total"`
}

// Plus adds two shares.
func (s Share) Plus(other Share) Share {
	return Share{s.Covered + other.Covered, s.Total + other.Total}
}

// Percent is 100 where there is nothing to cover.
func (s Share) Percent() float64 {
	if s.Total == 0 {
		return 100
	}
	return 100 * float64(s.Covered) / float64(s.Total)
}

// FileCoverage is the coverage of one template.
type FileCoverage struct {
	File     string   `json:"file"`
	Source   string   `json:"source"`
	Ran      []int    `json:"ran"`
	NotRun   []int    `json:"notRun"`
	Branches []Branch `json:"branches"`
}

// Shares counts the file's lines and branches.
func (f FileCoverage) Shares() (lines, branches Share) {
	lines = Share{Covered: len(f.Ran), Total: len(f.Ran) + len(f.NotRun)}
	branches.Total = len(f.Branches)
	for _, b := range f.Branches {
		if b.Taken {
			branches.Covered++
		}
	}
	return lines, branches
}

// A Branch is one of the two ways through an if, a with or a range.
type Branch struct {
	Line      int      `json:"line"`
	Condition string   `json:"condition"`
	Holds     bool     `json:"holds"`
	Taken     bool     `json:"taken"`
	Values    []string `json:"values"`
}
