package sdk

import (
	"helm.sh/helm/v3/pkg/strvals"
	strvals4 "helm.sh/helm/v4/pkg/strvals"
)

// FlagParsers read the text of one flag of the --set family into a map. JSON takes only the form key=JSON.
type FlagParsers struct {
	JSON, Set, String, Literal func(text string, into map[string]any) error
	File                       func(text string, into map[string]any, read func(path []rune) (any, error)) error
}

// FlagParsersOf returns those of Helm 4, or else those of Helm 3.
func FlagParsersOf(helm4 bool) FlagParsers {
	if helm4 {
		return FlagParsers{
			JSON: strvals4.ParseJSON, Set: strvals4.ParseInto, String: strvals4.ParseIntoString, Literal: strvals4.ParseLiteralInto,
			File: func(text string, into map[string]any, read func([]rune) (any, error)) error {
				return strvals4.ParseIntoFile(text, into, read)
			},
		}
	}
	return FlagParsers{
		JSON: strvals.ParseJSON, Set: strvals.ParseInto, String: strvals.ParseIntoString, Literal: strvals.ParseLiteralInto,
		File: func(text string, into map[string]any, read func([]rune) (any, error)) error {
			return strvals.ParseIntoFile(text, into, read)
		},
	}
}
