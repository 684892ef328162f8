package harness

// Coverage says how much of one chart's own templates and values the cases reached. Subcharts do not count in it.
type Coverage struct {
	Chart    string         `json:"chart"`
	Lines    Share          `json:"lines"`
	Branches Share          `json:"branches"`
	Files    []FileCoverage `json:"files"`
	// NeverRead and NeverVaried are paths in values.yaml. The second leaves out those in the first.
	NeverRead   []string `json:"neverRead"`
	NeverVaried []string `json:"neverVaried"`
	// Library marks a library chart of the repository. Its entry adds up what all the charts that use it reached, and
	// lists no values.
	Library bool `json:"library,omitempty"`
	// Subcharts are those that are written in the chart's repository. Only `chartrig explore` fills them in.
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

// FileCoverage is the coverage of one template.
type FileCoverage struct {
	File   string `json:"file"`
	Source string `json:"source"`
	// Ran and NotRun are line numbers. A line with no text and no action is in neither.
	Ran      []int    `json:"ran"`
	NotRun   []int    `json:"notRun"`
	Branches []Branch `json:"branches"`
}

// A Branch is one of the two ways through an if, a with or a range.
type Branch struct {
	Line      int    `json:"line"`
	Condition string `json:"condition"`
	// Holds says which way: the one where the condition is true or the list has items, or the other.
	Holds bool `json:"holds"`
	Taken bool `json:"taken"`
	// Values are the paths that the condition reads. They are listed for a branch that was not taken.
	Values []string `json:"values"`
}
