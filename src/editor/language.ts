import * as vscode from 'vscode';
import { setLocale } from '../common/l10n.ts';

if (vscode.l10n.bundle) setLocale(vscode.env.language, vscode.l10n.bundle);
