//go:build compat

package compat

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

var (
	commandList = regexp.MustCompile(`(?s)\nCOMMANDS:\n(.*?)\n\n`)
	commandLine = regexp.MustCompile(`(?m)^ +(\w[\w-]*)  `)
	flagLine    = regexp.MustCompile(`(?m)^ +(--\S.*?)  +(.*)$`)
	flagName    = regexp.MustCompile(`(--?\w[\w-]*)( \w)?`)
	// What follows a semicolon is a remark about the default, which may be reworded.
	flagDefault = regexp.MustCompile(`\(default: ([^;)]*)`)
	variable    = regexp.MustCompile(`GAGGLE_[A-Z_]+`)
)

// commandLineOf reads the help of a command and of those below it.
func commandLineOf(g gaggle, found facts, command ...string) facts {
	help := g.run(slices.Concat(command, []string{"--help"})...)
	prefix := strings.Join(append([]string{"gaggle"}, command...), " ")
	found[prefix] = "a command"
	// Help that groups its flags does not list these two.
	if help == g.run(slices.Concat(command, []string{"-h"})...) {
		found[prefix+" --help"], found[prefix+" -h"] = "a switch", "a switch"
	}
	_, options, _ := strings.Cut(help, "OPTIONS:\n")
	for _, line := range flagLine.FindAllStringSubmatch(options, -1) {
		for _, name := range flagName.FindAllStringSubmatch(line[1], -1) {
			flag := prefix + " " + name[1]
			found[flag] = "a switch"
			if name[2] != "" {
				found[flag] = "a flag with a value"
			}
			if value := flagDefault.FindStringSubmatch(line[2]); value != nil {
				found["the default of "+flag] = value[1]
			}
			if _, variables, ok := strings.Cut(line[2], "[$"); ok {
				for _, name := range variable.FindAllString(variables, -1) {
					found[name+" for "+flag] = "a variable"
				}
			}
		}
	}
	for _, below := range commandLine.FindAllStringSubmatch(commandList.FindString(help), -1) {
		commandLineOf(g, found, slices.Concat(command, below[1:])...)
	}
	return found
}

func TestEveryCommandFlagDefaultAndVariableStays(t *testing.T) {
	t.Parallel()
	released := commandLineOf(release(t), facts{})
	require.Subset(t, released, facts{
		"gaggle -v":                                   "a switch",
		"gaggle nodes ping --timeout":                 "a flag with a value",
		"the default of gaggle train --rounds":        "25",
		"GAGGLE_SERVER for gaggle jobs list --server": "a variable",
	}, "the help was misread")
	assert.Empty(t, lost(released, commandLineOf(today(t), facts{})))
}

// No help text names this variable.
func TestTheKernelCanStillBeChosen(t *testing.T) {
	t.Parallel()
	for _, g := range []gaggle{release(t), today(t)} {
		outcome := gaggletest.Run(t, g.withData().Dir, "env", "GAGGLE_KERNEL=go", g.program, "train", "small", "--rounds", "1", "--json")
		assert.Contains(t, outcome.Stdout, `"kernel":"go"`, outcome.Stderr)
	}
}

// The tests in e2e/ops show what the variables do.
func TestTheScriptsStillNameEveryVariable(t *testing.T) {
	t.Parallel()
	variables := func(root string) facts {
		found, scripts := facts{}, os.DirFS(filepath.Join(root, "scripts"))
		require.NoError(t, fs.WalkDir(scripts, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := fs.ReadFile(scripts, path)
			for _, name := range variable.FindAllString(string(text), -1) {
				found[name] = "a variable"
			}
			return err
		}))
		return found
	}
	released := variables(gaggletest.ReleaseRoot(t))
	require.Contains(t, released, "GAGGLE_RUN_DIR")
	assert.Empty(t, lost(released, variables(gaggletest.Root())))
}
