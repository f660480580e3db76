import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createSlug, createSlugger, isSlug } from '../src/index.js';

test('joins lower-case words with hyphens', () => {
  assert.equal(createSlug('  Hello,   World! '), 'hello-world');
});

test('drops accents', () => {
  assert.equal(createSlug('Orquestração à mão'), 'orquestracao-a-mao');
});

test('spells out letters that have no accent to drop', () => {
  assert.equal(createSlug('Straße & Smørrebrød'), 'strasse-and-smorrebrod');
});

test('keeps a word whole across an apostrophe', () => {
  assert.equal(createSlug("The conductor's baton"), 'the-conductors-baton');
});

test('gives an empty slug when no word is left', () => {
  assert.equal(createSlug('?! 🎻'), '');
});

test('takes another separator', () => {
  assert.equal(createSlug('fork and join', { separator: '_' }), 'fork_and_join');
});

test('shortens at a word boundary, unless the first word is too long', () => {
  assert.equal(createSlug('fork and join', { maxLength: 12 }), 'fork-and');
  assert.equal(createSlug('fork and join', { maxLength: 13 }), 'fork-and-join');
  assert.equal(createSlug('orchestra pit', { maxLength: 4 }), 'orch');
});

test('refuses bad arguments', () => {
  assert.throws(() => createSlug(42), /must be a string/);
  assert.throws(() => createSlug('text', { maxLength: 0 }), RangeError);
});

test('recognises a slug', () => {
  assert.ok(isSlug('opus-27'));
  for (const text of ['', 'Opus-27', 'opus--27', '-opus']) assert.ok(!isSlug(text), text);
});

test('a slugger never repeats itself', () => {
  const slugs = ['Coda', 'Coda 2', 'Coda', '?', '!'].map(createSlugger());
  assert.deepEqual(slugs, ['coda', 'coda-2', 'coda-3', 'untitled', 'untitled-2']);
});
