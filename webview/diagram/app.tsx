import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { isError } from '../../src/core/base/diagnostic';
import './app.css';
import { t } from '../shared/l10n';
import { FindingsBanner, AttentionBanner, RunErrorBanner } from './banners';
import { isActive, useHostTime } from './clock';
import { Details } from './details';
import type { Camera } from '../shared/drawing/camera';
import { Graph } from './graph';
import { Header } from './header';
import { useSelection } from './selection';
import { StageList } from './stage-list';
import { useDiagramState } from './state';

export function App(): VNode | null {
  const { subject, outline, stale, findings, run, reports, clockOffset, details } = useDiagramState();
  const now = useHostTime(clockOffset, isActive(run?.status));
  const [camera, setCamera] = useState<Camera>();
  const [listPreference, setListPreference] = useState<boolean>();
  const isListView = listPreference ?? document.body.classList.contains('vscode-using-screen-reader');
  const { selected, key, select, choose, close } = useSelection(outline, run?.id);

  if (!subject) return null;
  const stageProps = { reports, now, selected: selected?.id, onSelect: select };
  const drawableOutline = outline?.stages.length ? outline : undefined;
  return (
    <>
      <Header
        name={outline?.name ?? outline?.id ?? subject.file}
        run={run}
        now={now}
        hasErrors={findings.some(isError)}
        camera={drawableOutline && !isListView ? camera : undefined}
        isListView={isListView}
        onToggleList={() => setListPreference(!isListView)}
      />
      {run?.error && <RunErrorBanner message={run.error} />}
      {run && <AttentionBanner needs={run.needs} />}
      <main>
        <div class="stages">
          <div class={stale ? 'drawing stale' : 'drawing'}>
            {drawableOutline ? (
              <Graph
                key={subject.file}
                {...stageProps}
                outline={drawableOutline}
                run={run?.id}
                concealed={isListView}
                onCamera={setCamera}
              />
            ) : (
              <p class="empty muted">
                {outline ? t('Add a stage to see it here.') : t('Fix the file to see its diagram.')}
              </p>
            )}
            {drawableOutline && isListView && <StageList {...stageProps} outline={drawableOutline} />}
          </div>
          <FindingsBanner findings={findings} />
        </div>
        {selected && (
          <Details
            stage={selected}
            report={reports.get(selected.id)}
            details={details?.stage === selected.id ? details : undefined}
            selectedKey={key}
            now={now}
            onSelectExecution={choose}
            onClose={close}
          />
        )}
      </main>
    </>
  );
}
