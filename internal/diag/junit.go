package diag

import (
	"encoding/xml"
	"slices"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    Code   `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit renders the report with one test case for each feature, and one for all that concerns no feature.
func (r Report) JUnit() string {
	suite := junitSuite{Name: "ompiconf " + r.Command}
	add := func(name, output string, concerns func(Diagnostic) bool) {
		test := junitCase{Name: Printable(name), Class: "ompiconf." + r.Command, Output: output}
		for _, d := range r.Diagnostics {
			switch {
			case !concerns(d):
			case !d.fails(r.Strict):
				test.Output += d.Text(Style{})
			case test.Failure == nil:
				test.Failure = &junitFailure{Printable(d.Message), d.Code, d.Text(Style{})}
				suite.Failures++
			default:
				test.Failure.Text += d.Text(Style{})
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	for _, f := range r.Features {
		state := "off: "
		if f.Enabled {
			state = "on: "
		}
		add(f.Name, state+Printable(f.Reason)+"\n", func(d Diagnostic) bool { return d.Feature == f.Name })
	}
	add("general", "", func(d Diagnostic) bool {
		return !slices.ContainsFunc(r.Features, func(f Outcome) bool { return f.Name == d.Feature })
	})
	suite.Tests = len(suite.Cases)
	encoded, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err != nil {
		panic(err) // only a type that cannot be encoded, which is a bug
	}
	return xml.Header + string(encoded) + "\n"
}
