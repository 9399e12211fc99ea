import * as vscode from 'vscode';
import { speak } from '../common/l10n.ts';

if (vscode.l10n.bundle) speak(vscode.env.language, vscode.l10n.bundle);
