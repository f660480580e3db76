import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { StageOutput } from '../../core/plan/plan';
import {
  matchChoice,
  convertValue,
  type Result,
  type Value,
  getOwnValue,
  type ValueMap,
  stringifyValue,
} from '../../core/plan/value';
import { isInside, getRelativePath } from '../fs/paths';
import { readText } from '../fs/text';
import { findRepository } from '../git/repository';

/** The `inputs` and `outputs` directories of one attempt, with one file per value. */
export class StageIoDirectory {
  readonly inputs: string;
  readonly outputs: string;

  constructor(readonly path: string) {
    this.inputs = join(this.path, 'inputs');
    this.outputs = join(this.path, 'outputs');
  }

  writeInputs(inputs: ValueMap): void {
    for (const directory of [this.inputs, this.outputs]) mkdirSync(directory, { recursive: true });
    for (const [name, value] of Object.entries(inputs)) writeFileSync(join(this.inputs, name), stringifyValue(value));
  }

  /** Returns the values of `declaredOutputs`, each from `replyOutputs` if it is there, and otherwise from its file. */
  collectOutputs(
    declaredOutputs: StageOutput[],
    workingDirectory: string,
    replyOutputs: ValueMap = {},
  ): Result<ValueMap> {
    const outputs: ValueMap = {};
    for (const { name, type, oneOf } of declaredOutputs) {
      const rawOutput = this.readOutput(name, getOwnValue(replyOutputs, name));
      let converted = 'error' in rawOutput ? rawOutput : convertValue(rawOutput.value, type);
      if (type === 'file' && 'value' in converted)
        converted = resolveFile(workingDirectory, stringifyValue(converted.value));
      if (
        type === 'file' &&
        'value' in converted &&
        isInside(this.path, resolve(workingDirectory, stringifyValue(converted.value)))
      )
        converted = { error: 'names a file in $BATUTA_OUTPUTS, which is not kept. Write that file in the repository' };
      if (oneOf && 'value' in converted) converted = matchChoice(oneOf, converted.value, type);
      if ('error' in converted) return { error: `The output "${name}" ${converted.error}.` };
      outputs[name] = converted.value;
    }
    return { value: outputs };
  }

  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }

  private readOutput(name: string, replyValue: Value | undefined): Result<Value> {
    if (replyValue !== undefined && replyValue !== null) return { value: replyValue };
    const text = readText(join(this.outputs, name)) ?? { error: `is missing: nothing wrote $BATUTA_OUTPUTS/${name}` };
    return 'error' in text ? text : { value: text.value.replace(/\r?\n$/, '') };
  }
}

/**
 * Validates a `file` value, which must exist in the repository. Returns it relative to `directory`, so that it is valid
 * in any workspace.
 */
export function resolveFile(directory: string, rawPath: string): Result<string> {
  const isInRepository = (baseDirectory: string, path: string): boolean =>
    isInside(findRepository(baseDirectory)?.top ?? baseDirectory, path);
  let [baseDirectory, path] = [directory, resolve(directory, rawPath)];
  // A program sees the real path of its working directory, which differs under a symbolic link such as macOS's /tmp.
  if (!isInRepository(baseDirectory, path) && existsSync(path))
    [baseDirectory, path] = [realpathSync.native(baseDirectory), realpathSync.native(path)];
  if (!isInRepository(baseDirectory, path)) return { error: `is "${rawPath}", which is outside the repository` };
  return existsSync(path)
    ? { value: getRelativePath(baseDirectory, path) || '.' }
    : { error: `is "${rawPath}", which does not exist` };
}
