package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// CheckDefinition validates a CustomResourceDefinition itself. It leaves most faults of decoding to the schema.
func CheckDefinition(o *manifest.Object, minor int) []Problem {
	crd, err := decodeDefinition(o)
	if err != nil && strings.Contains(err.Error(), "openAPIV3Schema") { // below items, which no JSON Schema describes
		return []Problem{{Fault: InvalidValue, Path: fieldpath.Keys("spec", "versions"), Statement: "has a schema that cannot be read (" + err.Error() + ")"}}
	}
	if err != nil {
		return nil
	}
	crd.Namespace, crd.Status = "", apiextensions.CustomResourceDefinitionStatus{}
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			crd.Status.StoredVersions = append(crd.Status.StoredVersions, version.Name)
		}
	}
	var problems []Problem
	for _, err := range validation.ValidateCustomResourceDefinition(context.Background(), crd) {
		skipped := strings.HasPrefix(err.Field, "status") ||
			strings.HasPrefix(err.Field, "metadata.") && err.Field != "metadata.name" && !strings.Contains(err.Field, "api-approved") ||
			minor < firstWithRules && strings.Contains(err.Field, "x-kubernetes-validations") ||
			o.APIVersion != stableDefinitions && !slices.ContainsFunc(inEveryVersion, func(p string) bool { return strings.HasPrefix(err.Field, p) })
		if !skipped && !isFromLaterCheck(err, minor) {
			err.Field = asWritten(err.Field, o)
			problems = append(problems, problemOf(err, o.Data))
		}
	}
	return problems
}

const stableDefinitions = "apiextensions.k8s.io/v1"

// inEveryVersion are the fields of a CRD that v1beta1 validates as v1 does. Kubernetes' library knows only the rules
// of v1.
var inEveryVersion = []string{"metadata.name", "spec.group", "spec.names", "spec.scope"}

func decodeDefinition(o *manifest.Object) (*apiextensions.CustomResourceDefinition, error) {
	internal := &apiextensions.CustomResourceDefinition{}
	if o.APIVersion == stableDefinitions {
		crd, err := decodeV1CRD(o.Data)
		if err != nil {
			return nil, err
		}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
		return internal, apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&crd, internal, nil)
	}
	crd := &apiextensionsv1beta1.CustomResourceDefinition{}
	if err := recode(o.Data, crd); err != nil {
		return nil, err
	}
	apiextensionsv1beta1.SetObjectDefaults_CustomResourceDefinition(crd)
	return internal, apiextensionsv1beta1.Convert_v1beta1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, internal, nil)
}

// internalNames maps the paths of the server's internal type, which lifts what all versions share, to those of v1.
var internalNames = [][2]string{
	{"spec.validation", "spec.versions[0].schema"},
	{"spec.subresources", "spec.versions[0].subresources"},
	{"spec.additionalPrinterColumns", "spec.versions[0].additionalPrinterColumns"},
	{"spec.selectableFields", "spec.versions[0].selectableFields"},
	{"spec.conversion.webhookClientConfig", "spec.conversion.webhook.clientConfig"},
	{"spec.conversion.conversionReviewVersions", "spec.conversion.webhook.conversionReviewVersions"},
}

func asWritten(path string, o *manifest.Object) string {
	if o.APIVersion != stableDefinitions {
		return path
	}
	if path == "spec.version" {
		return "spec.versions[0].name"
	}
	for _, names := range internalNames {
		if rest, lifted := strings.CutPrefix(path, names[0]); lifted {
			return names[1] + strings.Replace(rest, "].JSONPath", "].jsonPath", 1)
		}
	}
	return path
}

// ParseExpression checks the syntax of a CEL expression.
func ParseExpression(text string) error {
	p, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return fmt.Errorf("the CEL parser: %w", err)
	}
	if _, issues := p.Parse(common.NewTextSource(text)); len(issues.GetErrors()) > 0 {
		return errors.New(issues.GetErrors()[0].Message)
	}
	return nil
}
