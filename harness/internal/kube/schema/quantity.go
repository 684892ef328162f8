package schema

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// ParseQuantity reads a quantity as the server's decoder does. It refuses an exponent that is so large
// that arithmetic on the result would not end.
func ParseQuantity(text string) (resource.Quantity, error) {
	const longestExponent = len("e-100")
	text = strings.TrimSpace(text)
	if i := strings.IndexAny(text, "eE"); i >= 0 && len(text)-i > longestExponent {
		return resource.Quantity{}, fmt.Errorf("%q is no quantity of any use", text)
	}
	return resource.ParseQuantity(text)
}

// IsQuantity reports whether ParseQuantity succeeds.
func IsQuantity(text string) bool {
	_, err := ParseQuantity(text)
	return err == nil
}
