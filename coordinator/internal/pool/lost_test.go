package pool

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/cluster/nodefile"
	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

func TestAJoinedNodeThatDiesIsListedAsLostUntilItIsBack(t *testing.T) {
	nodes := []*fakeNode{{}, {}, {}, {}}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		p.Join("mars", addresses[0])
		p.Join("venus", addresses[1])
		p.Join("polite", addresses[2])
		var onMembers, onItsOwn gaggletest.ServerLog
		defer p.Open(JobConfig{Members: true, Log: onMembers.Logger()}).Close()
		defer p.Open(JobConfig{Local: true, Log: onItsOwn.Logger()}).Close()
		synctest.Wait()

		p.Leave("polite")
		died := time.Now()
		for _, node := range nodes[:3] {
			node.dead.Store(true)
		}
		time.Sleep(time.Hour)
		synctest.Wait()
		require.Equal(t, []string{"local  idle"}, states(p))
		lost := p.LostNodes()
		require.Len(t, lost, 2)
		require.ElementsMatch(t, []string{"mars", "venus"}, []string{lost[0].ID, lost[1].ID})
		require.Equal(t, []string{"lost", "connection refused"}, []string{lost[0].State, lost[0].LastError})
		require.WithinRange(t, lost[0].Lost, died, died.Add(10*time.Second))
		require.Equal(t, 1, strings.Count(onMembers.String(), "lost the node mars (fake:0): connection refused"))
		require.NotContains(t, onMembers.String(), "polite")
		require.Empty(t, onItsOwn.String())

		p.Join("mars", addresses[3])
		require.Len(t, p.LostNodes(), 1, "its id is back")
		p.Join("earth", addresses[1])
		require.Empty(t, p.LostNodes(), "its address is back")
	})
}

func TestOnlyTheLatestLostNodesAreKept(t *testing.T) {
	nodes := make([]*fakeNode, maxLost+5)
	for i := range nodes {
		nodes[i] = &fakeNode{}
		nodes[i].dead.Store(true)
	}
	virtually(t, nodes, func(t *testing.T, p *Pool, addresses []nodefile.Entry) {
		for i, address := range addresses {
			p.Join(fmt.Sprint(i), address)
			time.Sleep(time.Minute)
		}
		lost := p.LostNodes()
		require.Len(t, lost, maxLost)
		require.Equal(t, "5", lost[0].ID)
	})
}
