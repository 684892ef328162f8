package content

import (
	"crypto/sha256"
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/snapshot"
)

func digestValues(secret map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		if values, isMap := secret[field].(map[string]any); isMap {
			for key, value := range values {
				values[key] = digestOf(value)
			}
		} else if secret[field] != nil {
			secret[field] = digestOf(secret[field])
		}
	}
}

// digestOf keeps what gives nothing away. Only equal values have equal digests, so 80 differs from "80".
func digestOf(value any) any {
	switch text, isText := value.(string); {
	case value == nil, value == "", value == Masked:
		return value
	case isText:
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
	}
	return fmt.Sprintf("sha256:%x (no string)", sha256.Sum256([]byte(snapshot.Canonical(value))))
}
