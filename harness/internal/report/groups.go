package report

// groupBy keeps the order in which keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func unique(names []string) []string {
	var kept []string
	for _, group := range groupBy(names, func(name string) string { return name }) {
		kept = append(kept, group[0])
	}
	return kept
}
