package render

import (
	"slices"

	"charm.land/lipgloss/v2"

	"github.com/flotsam/flotsam/internal/phrase"
	"github.com/flotsam/flotsam/shared/report"
)

const (
	statusWidth = len("blocked")
	// One long kind may overflow its column; it must not push every ID off the screen.
	widestKind = 24
)

type widths struct{ price, kind int }

func measure(groups ...phrase.Group) widths {
	var w widths
	for _, group := range groups {
		for _, row := range group.Rows {
			w.price = max(w.price, len(phrase.Price(row.MonthlyUSD)))
			w.kind = max(w.kind, min(lipgloss.Width(kindCell(row)), widestKind))
		}
	}
	return w
}

func kindCell(row phrase.Row) string {
	if row.Parent != nil {
		return "└ " + phrase.Line(row.Kind)
	}
	return phrase.Line(row.Kind)
}

// rows gives each finding one line with its status, cost, kind and whole ID, and says the rest below it.
func (s *screen) rows(group phrase.Group, w widths) {
	for _, row := range group.Rows {
		status, price := bucketTone(group.Bucket), plain
		if row.Outcome == report.Failed || row.Outcome == report.Refused {
			status = bad
		}
		if row.MonthlyUSD == nil || *row.MonthlyUSD == 0 {
			price = quiet
		}
		lead := "  " + s.paint(status, padRight(phrase.Line(phrase.Status(row.Finding)), statusWidth)) +
			" " + s.paint(price, padLeft(phrase.Price(row.MonthlyUSD), w.price)) +
			"  " + padRight(kindCell(row), w.kind) + "  "
		indent := spaces(2 + statusWidth + 1 + w.price + 2 + 2)
		s.line(lead, indent, strong.whole(row.ID), quiet.whole(alias(row.ID, row.Name)))
		s.details(row, indent)
	}
}

func (s *screen) details(row phrase.Row, indent string) {
	parent := row.Parent
	if parent == nil {
		parent = &report.Finding{}
	}
	s.say(indent, quiet.words(row.Reason))
	if row.Warning != "" && row.Outcome != report.Deleted {
		s.line(indent, indent, bad.words("Warning: "+row.Warning))
	}
	// A part does not repeat its parent's chain and next step.
	if !slices.Equal(row.Chain, parent.Chain) {
		s.chain(row.Chain, indent)
	}
	if row.Next != "" && row.Next != parent.Next {
		s.line(indent+s.paint(caution, "Next:")+" ", indent+spaces(6), plain.words(row.Next))
	}
	if row.NextCommand != parent.NextCommand {
		s.say(indent+spaces(6), accent.whole(row.NextCommand))
	}
}

func (s *screen) chain(chain []report.Link, indent string) {
	for i, link := range chain {
		step, id := "├ held by", plain
		hang := indent + s.paint(obstacle, "│") + " "
		if i == len(chain)-1 {
			step, id, hang = "└ root blocker:", strong, indent+"  "
		}
		s.line(indent+s.paint(obstacle, step)+" "+label(link.What), hang, id.whole(link.ID), quiet.whole(alias(link.ID, link.Name)))
		s.say(hang, quiet.words(link.Why))
	}
}

func bucketTone(b phrase.Bucket) tone {
	switch b {
	case phrase.Found:
		return accent
	case phrase.Held, phrase.Unattributed:
		return caution
	case phrase.Blocked:
		return obstacle
	case phrase.Deleted:
		return good
	}
	return plain
}
