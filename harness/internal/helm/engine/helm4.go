package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
)

// helm4Functions are those that a template can name only under Helm 4.
var helm4Functions = map[string]any{
	"mustToYaml": func(x *executor, data any) (string, error) {
		if text := toYAML(x, data); text != "" {
			return text, nil
		}
		_, err := json.Marshal(data)
		return "", err
	},
	"mustToToml": func(data any) (string, error) {
		text, err := toml.Marshal(data)
		return string(text), err
	},
	"mustToDuration":       toDuration,
	"durationNanoseconds":  durationIn(time.Duration.Nanoseconds),
	"durationMicroseconds": durationIn(time.Duration.Microseconds),
	"durationMilliseconds": durationIn(time.Duration.Milliseconds),
	"durationSeconds":      durationIn(time.Duration.Seconds),
	"durationMinutes":      durationIn(time.Duration.Minutes),
	"durationHours":        durationIn(time.Duration.Hours),
	"durationDays":         durationIn(func(d time.Duration) float64 { return d.Hours() / 24 }),
	"durationWeeks":        durationIn(func(d time.Duration) float64 { return d.Hours() / 24 / 7 }),
	"durationRoundTo":      durationBy(time.Duration.Round),
	"durationTruncateTo":   durationBy(time.Duration.Truncate),
}

// durationIn takes what is no duration for zero.
func durationIn[T any](unit func(time.Duration) T) func(any) T {
	return func(data any) T {
		duration, _ := toDuration(data)
		return unit(duration)
	}
}

// durationBy leaves a duration as it is for a step that is none, since zero does that.
func durationBy(adjust func(duration, step time.Duration) time.Duration) func(any, any) time.Duration {
	return func(data, stepData any) time.Duration {
		duration, _ := toDuration(data)
		step, _ := toDuration(stepData)
		return adjust(duration, step)
	}
}

// toDuration reads Go's notation, such as 1h30m, or a number of seconds.
func toDuration(data any) (time.Duration, error) {
	const mostSeconds = math.MaxInt64 / int64(time.Second)
	switch data := data.(type) {
	case time.Duration:
		return data, nil
	case string:
		if duration, err := time.ParseDuration(strings.TrimSpace(data)); err == nil {
			return duration, nil
		}
		if seconds, err := strconv.ParseFloat(strings.TrimSpace(data), 64); err == nil {
			return toDuration(seconds)
		}
		return 0, fmt.Errorf("%q is no duration", data)
	}
	switch number := reflect.ValueOf(data); {
	case number.CanInt() && -mostSeconds <= number.Int() && number.Int() <= mostSeconds:
		return time.Duration(number.Int()) * time.Second, nil
	case number.CanUint() && number.Uint() <= uint64(mostSeconds):
		return time.Duration(number.Uint()) * time.Second, nil
	case number.CanFloat() && math.Abs(number.Float()*float64(time.Second)) <= math.MaxInt64:
		return time.Duration(number.Float() * float64(time.Second)), nil
	}
	return 0, errors.New("a duration is a text such as 1h30m, or a number of seconds up to 292 years")
}
